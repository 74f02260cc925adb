//! Chooses the amounts that "spend", "earn" or "pay" mean in a table, as a bookkeeper would.

use std::cmp::Ordering;

use mcp_core::wording::{counted, joined};
use rust_decimal::Decimal;

use super::books::{Layout, is_money, values_in};
use super::mention::Mention;
use super::tally::Figure;
use super::{Binder, Binding, Stop};
use crate::domain::records::ColumnKind;
use crate::rules::answer::working::Part;
use crate::rules::records::query::{self, Addend, Aggregate, Filter, Query, Tally, Test};
use crate::rules::records::select::is_mentioned;
use crate::vocabulary::records::{Phrases, Sense, WORDS, plain_words};

/// Which way money moves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Way {
    In,
    Out,
}

impl Way {
    pub(super) fn of(sense: Sense) -> Option<Self> {
        match sense {
            Sense::Spending | Sense::Spends | Sense::Outflow | Sense::Vendor => Some(Self::Out),
            Sense::Revenue | Sense::Earns | Sense::Inflow | Sense::Receives | Sense::Makes | Sense::Customer => {
                Some(Self::In)
            }
            _ => None,
        }
    }

    fn opposite(self) -> Self {
        if self == Self::In { Self::Out } else { Self::In }
    }
}

impl Binder<'_> {
    /// The word that says most surely which way the money went.
    pub(super) fn money_sense(&self, mentions: &[&Mention]) -> Option<Sense> {
        let has_rows = mentions.iter().any(|mention| mention.is(Sense::Event) || mention.is(Sense::Row));
        let sureness = |mention: &&&Mention| match mention.sense {
            Some(Sense::Net | Sense::Burn) => 0,
            Some(Sense::Customer | Sense::Vendor) => 3,
            Some(Sense::Pays | Sense::Event) => 4,
            Some(Sense::Makes) if has_rows => 6,
            Some(Sense::Makes) => 2,
            _ if mention.value_of().is_some() => 2,
            _ => 1,
        };
        let says_way = |sense: Sense| {
            sense.is_money()
                || self.books.is_ledger() && matches!(sense, Sense::Event | Sense::Customer | Sense::Vendor)
        };
        let mention = mentions.iter().filter(|mention| mention.sense.is_some_and(says_way)).min_by_key(sureness)?;
        // What a customer spends, or pays for, the company receives.
        let is_theirs = mention.is(Sense::Spends)
            && !self.question.plan.is_about_us
            && !self.books.lists_spending
            && (mentions.iter().any(|it| it.is(Sense::Customer) || it.is_word(&["who"]))
                || !self.books.is_ledger() && self.books.expense.is_none());
        if is_theirs { Some(Sense::Earns) } else { mention.sense.filter(|sense| *sense != Sense::Makes || !has_rows) }
    }

    /// Sets a figure's amounts in a table whose rows all go one way.
    pub(super) fn take_listed_amounts(&self, figure: &mut Figure, mentions: &[&Mention]) -> Binding<()> {
        let (books, sense) = (self.books, self.money_sense(mentions));
        let is_narrowed = mentions.iter().any(|mention| mention.value_of().is_some() && !mention.is_negated);
        let is_unsaid = !books.lists_spending && !books.lists_sales && books.expense.is_none();
        let has_income = || {
            books.category.is_some_and(|place| {
                !values_in(self.table.frame, place, &|value| WORDS.values.income_account.is_in(value)).is_empty()
            })
        };
        let place = match sense.and_then(Way::of) {
            Some(way) if is_unsaid => {
                self.gap(format!("{} does not say whether its amounts came in or went out.", self.table.name));
                self.doubt();
                books.amount.filter(|_| is_narrowed || way == Way::Out && !has_income())
            }
            // MRR is no revenue that came in.
            Some(Way::In) => books
                .amount
                .filter(|place| !books.lists_spending && Some(*place) != books.expense && !self.names_level(*place)),
            Some(Way::Out) => books.expense.or(books.amount.filter(|_| books.lists_spending)),
            None => books.amount,
        };
        let Some(place) = place.filter(|place| sense.is_none() || is_money(self.column(*place))) else {
            let words =
                mentions.iter().find(|mention| mention.measures()).map_or("the amount", |mention| &mention.text);
            return Err(Stop::Unplaced(Part::Measure, words.to_owned(), self.names_of(ColumnKind::Number)));
        };
        figure.take_column(self, place);
        Ok(())
    }

    /// Sets a figure's amounts in a ledger, where they go both ways.
    pub(super) fn take_ledger_amounts(&self, figure: &mut Figure, mentions: &[&Mention]) -> Binding<()> {
        let named =
            mentions.iter().find_map(|mention| match (mention.column(ColumnKind::Number)?, &self.books.layout) {
                (place, Layout::Paired { debit, .. }) if place == *debit => Some(Sense::Outflow),
                (place, Layout::Paired { credit, .. }) if place == *credit => Some(Sense::Inflow),
                _ => None,
            });
        let sense = self
            .money_sense(mentions)
            .filter(|sense| named.is_none() || Way::of(*sense).is_some() || *sense >= Sense::Net)
            .or(named);
        // "Sales tax" is not the tax that was paid, nor money that came in.
        let way = sense.and_then(Way::of);
        let contradicts = |it: &&&Mention| {
            it.value_of().is_none()
                && it.sense.is_some_and(|own| {
                    own.is_money() && !own.is_verb() && Way::of(own).is_some_and(|own| way == Some(own.opposite()))
                })
        };
        // What comes in on a card is a repayment.
        let is_card = self.books.lists_spending && self.books.balance.is_none() && self.books.vendor.is_none()
            || matches!(self.books.layout, Layout::Charges(_));
        let lacks = |it: &&&Mention| is_card && (it.is(Sense::Revenue) || it.is(Sense::Earns));
        if let Some(other) = mentions.iter().find(|it| contradicts(it) || lacks(it)) {
            return Err(Stop::Unplaced(Part::Qualifier, other.text.clone(), Vec::new()));
        }
        if let Some(accounts) = self.books.journal {
            return self.take_postings(figure, accounts, sense);
        }
        let is_narrowed = mentions.iter().any(|mention| mention.value_of().is_some() && !mention.is_negated);
        let is_sum = figure.tally.aggregate == Aggregate::Sum;
        let way = match sense {
            Some(Sense::Net | Sense::Burn) => {
                let is_burn = sense == Some(Sense::Burn);
                figure.noun = if is_burn { "net burn" } else { "net cash flow" }.to_owned();
                figure.tally.of = self.net(if is_burn { Way::Out } else { Way::In });
                return Ok(());
            }
            Some(sense) if Way::of(sense).is_some() => Way::of(sense),
            _ if is_narrowed => self.usual_way(figure, sense.is_some())?,
            Some(_) => Some(Way::Out),
            None => None,
        };
        let Some(way) = way else {
            figure.noun = if is_sum { "the net amount" } else { "amount" }.to_owned();
            figure.tally.of = match figure.tally.aggregate {
                Aggregate::Sum => self.net(Way::In),
                Aggregate::Count if figure.tally.bounds.is_empty() => Vec::new(),
                _ => [self.flow(Way::In), self.flow(Way::Out)].concat(),
            };
            if is_sum {
                self.doubt();
            }
            return Ok(());
        };
        let is_trading = matches!(
            sense,
            Some(
                Sense::Spending
                    | Sense::Spends
                    | Sense::Vendor
                    | Sense::Revenue
                    | Sense::Earns
                    | Sense::Makes
                    | Sense::Customer
            )
        );
        figure.noun = match (way, is_sum) {
            (Way::Out, true) => "spending",
            (Way::In, true) => "money received",
            (Way::Out, false) => "payment out",
            (Way::In, false) => "payment in",
        }
        .to_owned();
        figure.tally.of = self.flow(way);
        figure.is_directed = true;
        let is_of_customers = way == Way::In && mentions.iter().any(|mention| mention.is(Sense::Customer));
        if (is_trading || is_of_customers) && !is_narrowed {
            self.leave_out_non_trading(figure, way, sense);
        }
        // What was spent is net of refunds, but what was paid was paid.
        let says_paid = mentions
            .iter()
            .flat_map(|mention| &mention.words)
            .any(|word| word.starts_with("pay") && word != "payroll" || word == "paid");
        let is_net =
            self.has(Sense::NetOfRefunds) || (is_trading || sense.is_none()) && !says_paid && !self.has(Sense::Gross);
        if is_sum && (is_narrowed || self.has(Sense::NetOfRefunds)) {
            self.take_off_refunds(figure, way, is_net)?;
        }
        Ok(())
    }

    /// The amounts that went one way, as positive numbers.
    pub(super) fn flow(&self, way: Way) -> Vec<Addend> {
        let zero = |place: usize, side| {
            Filter::new(
                &self.column(place).name,
                Test::Compares(query::Bound { side, is_inclusive: false, number: Decimal::ZERO }),
            )
        };
        let plus = |place: usize| Addend::plus(&self.column(place).name);
        vec![match (&self.books.layout, way) {
            (Layout::Paired { debit: place, .. }, Way::Out) | (Layout::Paired { credit: place, .. }, Way::In) => {
                let has_zeros = self.column(*place).range.is_some_and(|(least, most)| least <= 0 && most >= 0);
                let addend = self.as_positive(*place);
                if has_zeros { addend.when(zero(*place, Ordering::Equal).negated()) } else { addend }
            }
            (Layout::Signed(place), Way::Out) => plus(*place).negated().when(zero(*place, Ordering::Less)),
            (Layout::Signed(place), Way::In) => plus(*place).when(zero(*place, Ordering::Greater)),
            (Layout::Charges(place), Way::Out) => plus(*place).when(zero(*place, Ordering::Greater)),
            (Layout::Charges(place), Way::In) => plus(*place).negated().when(zero(*place, Ordering::Less)),
            (Layout::Sided { amount, debits, .. }, Way::Out) => plus(*amount).when(debits.clone()),
            (Layout::Sided { amount, credits, .. }, Way::In) => plus(*amount).when(credits.clone()),
            (Layout::OneWay, _) => return Vec::new(),
        }]
    }

    /// A column whose numbers are all written as negative, as fees and debits often are, counts by their size.
    pub(super) fn as_positive(&self, place: usize) -> Addend {
        let column = self.column(place);
        let is_written_negative = column.total < 0
            && (column.range.is_some_and(|(_, most)| most <= 0) || column.negatives * 10 > column.filled * 9);
        let is_outgoing = self.books.is_ledger() || WORDS.columns.deduction.is_in(&self.books.names[place]);
        Addend { is_subtracted: is_written_negative && is_outgoing, ..Addend::plus(&column.name) }
    }

    /// What went one way, less what went the other.
    fn net(&self, way: Way) -> Vec<Addend> {
        match self.books.layout {
            Layout::Signed(place) => {
                vec![Addend { is_subtracted: way == Way::Out, ..Addend::plus(&self.column(place).name) }]
            }
            _ => self.flow(way).into_iter().chain(self.flow(way.opposite()).into_iter().map(Addend::negated)).collect(),
        }
    }

    /// The way in which the figure's rows go. A few the other way are refunds; more leave it open, unless it `pays`.
    fn usual_way(&self, figure: &Figure, pays: bool) -> Binding<Option<Way>> {
        let count = |way| {
            let tally = Tally { of: self.flow(way), filters: figure.tally.filters.clone(), ..Tally::default() };
            Ok::<_, Stop>(self.run(&Query { tally, ..Query::default() })?.total.parts[0].rows)
        };
        let (received, paid) = (count(Way::In)?, count(Way::Out)?);
        let counts_all = figure.tally.aggregate == Aggregate::Count && !pays;
        let is_clear = pays || received.min(paid) * 3 < received.max(paid);
        Ok((is_clear && !counts_all).then_some(if received > paid { Way::In } else { Way::Out }))
    }

    /// Money moved between the company's own accounts is neither spent nor earned, and a loan is no revenue.
    fn leave_out_non_trading(&self, figure: &mut Figure, way: Way, sense: Option<Sense>) {
        let Some(category) = self.books.category else {
            if way == Way::In {
                self.gap("The table does not tell revenue from other money that came in, such as loans.".to_owned());
                self.doubt();
            }
            return;
        };
        // As a type, "Transfer" is only a way of paying.
        let is_type = self.books.names[category].iter().any(|word| word == "type");
        let is_income =
            self.mentions.iter().any(|mention| mention.is_word(&["income"])) && sense == Some(Sense::Revenue);
        let is_other = |value: &[String]| {
            WORDS.values.own_transfer.is(value) && !(is_type && value[0] == "transfer")
                || way == Way::In && WORDS.values.financing.is_in(value)
                || way == Way::In && !is_income && WORDS.values.other_income.is_in(value)
        };
        let of_customers = values_in(self.table.frame, category, &|value| {
            WORDS.senses[&Sense::Customer].starts(value) && !WORDS.values.refund.is_in(value)
        });
        if way == Way::In && self.has(Sense::Customer) && !of_customers.is_empty() {
            return figure.tally.filters.push(Filter::new(&self.column(category).name, Test::OneOf(of_customers)));
        }
        let others = values_in(self.table.frame, category, &is_other);
        if !others.is_empty() {
            let what = if way == Way::In { "revenue" } else { "spending" };
            self.remark(format!("Rows under {} are left out, since they are no {what}.", joined(&others)));
            figure.tally.filters.push(Filter::new(&self.column(category).name, Test::OneOf(others)).negated());
        }
    }

    /// Finds what came back from the same party, or under the same heading, as a refund, and takes it off if `is_net`.
    fn take_off_refunds(&self, figure: &mut Figure, way: Way, is_net: bool) -> Binding<()> {
        let back = |of| {
            let tally =
                Tally { of, filters: [&figure.tally.filters[..], &figure.period].concat(), ..figure.tally.clone() };
            Ok::<_, Stop>(self.run(&Query { tally, ..Query::default() })?.total.parts.remove(0))
        };
        if back(self.flow(way.opposite()))?.rows == 0 {
            return Ok(());
        }
        let words: Vec<_> = WORDS.values.refund.0.iter().map(|phrase| phrase.join(" ")).collect();
        let frame = self.table.frame;
        for (place, column) in frame.shape.columns.iter().enumerate().filter(|(_, it)| it.kind == ColumnKind::Text) {
            self.require(vec![place])?;
            let texts = &frame.cells[place].texts;
            let said: Vec<_> =
                words.iter().filter(|word| is_mentioned(texts, std::slice::from_ref(word))).cloned().collect();
            if said.is_empty()
                || figure
                    .tally
                    .filters
                    .iter()
                    .any(|it| it.column == column.name && mentions_any(it, &WORDS.values.refund))
            {
                continue;
            }
            let refunds = self
                .flow(way.opposite())
                .into_iter()
                .map(|it| it.when(Filter::new(&column.name, Test::Mentions(said.clone()))));
            let refunds: Vec<_> = refunds.collect();
            let refunded = back(refunds.clone())?;
            if let Some(measure) = refunded.measure.filter(|_| refunded.rows > 0) {
                self.remark(format!(
                    "That is {} {} of {} in all.",
                    if is_net { "after" } else { "before" },
                    counted(refunded.rows, "refund"),
                    measure.in_words()
                ));
                figure.tally.of.extend(refunds.into_iter().filter(|_| is_net).map(Addend::negated));
                break;
            }
        }
        Ok(())
    }

    /// In double-entry books each sum stands twice, so one side is chosen by its accounts.
    pub(super) fn take_postings(&self, figure: &mut Figure, accounts: usize, sense: Option<Sense>) -> Binding<()> {
        let name = &self.column(accounts).name;
        let entries = self.table.frame.shape.columns.iter().find(|column| column.kind == ColumnKind::Identifier);
        if let Some(entries) = entries.filter(|_| sense.is_none() && figure.tally.aggregate == Aggregate::Count) {
            figure.tally.aggregate = Aggregate::Distinct(entries.name.clone());
            return Ok(());
        }
        let debits = self.net(if matches!(self.books.layout, Layout::Signed(_)) { Way::In } else { Way::Out });
        let (kind, noun, is_credit) = match sense {
            Some(Sense::Net | Sense::Balance) => (&WORDS.values.asset_account, "the change in assets", false),
            Some(Sense::Burn) => (&WORDS.values.asset_account, "net burn", true),
            sense if sense.and_then(Way::of) == Some(Way::In) => (&WORDS.values.income_account, "income", true),
            _ => (&WORDS.values.expense_account, "spending", false),
        };
        figure.tally.of = debits.into_iter().map(|addend| if is_credit { addend.negated() } else { addend }).collect();
        (figure.noun, figure.is_directed) = (noun.to_owned(), true);
        if figure.tally.filters.iter().any(|filter| filter.column == *name && !filter.is_negated) {
            return Ok(());
        }
        let own = values_in(self.table.frame, accounts, &|value| kind.starts(value) || kind.ends(value));
        if own.is_empty() || sense.is_none() && figure.tally.filters.is_empty() {
            return Err(Stop::Unplaced(
                Part::Qualifier,
                "the account".to_owned(),
                self.column(accounts).common.clone(),
            ));
        }
        figure.tally.filters.push(Filter::new(name, Test::OneOf(own)));
        Ok(())
    }
}

fn mentions_any(filter: &Filter, words: &Phrases) -> bool {
    let (Test::OneOf(texts) | Test::Mentions(texts)) = &filter.test else { return false };
    texts.iter().any(|text| words.is_in(&plain_words(text)))
}
