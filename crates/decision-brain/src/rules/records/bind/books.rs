//! Works out what a table's columns are for, as a bookkeeper would on opening it.

use super::Asked;
use crate::domain::records::{Column, ColumnKind, Frame, PERCENT};
use crate::rules::records::finding::FEW_TEXTS;
use crate::rules::records::query::{Filter, Test};
use crate::rules::records::select::is_mentioned;
use crate::text::wording::short_name;
use crate::vocabulary::records::{Phrases, Sense, WORDS, plain_words};

/// A column with more values than this holds no stage, side or status.
const MAX_KINDS: usize = 20;
/// One with more than these lists categories, of which one may happen to be "Income".
const MAX_SIDES: usize = 4;

/// The parts that columns play. Each is given by its place.
#[derive(Debug)]
pub(super) struct Books {
    /// Each column's name.
    pub names: Vec<Vec<String>>,
    /// The words of the table's title and file name.
    pub title: Vec<String>,
    pub layout: Layout,
    /// In double-entry books, the column of accounts.
    pub journal: Option<usize>,
    /// The amount that is meant where none is named.
    pub amount: Option<usize>,
    pub revenue: Option<usize>,
    pub expense: Option<usize>,
    pub balance: Option<usize>,
    pub profit: Option<usize>,
    pub quantity: Option<usize>,
    pub location: Option<usize>,
    /// Whether an amount without a sign is money spent.
    pub lists_spending: bool,
    /// Whether it is money earned. A table may say neither.
    pub lists_sales: bool,
    pub stages: Option<Stages>,
    pub date: Option<usize>,
    pub start_date: Option<usize>,
    pub end_date: Option<usize>,
    pub category: Option<usize>,
    pub status: Option<usize>,
    pub customer: Option<usize>,
    pub vendor: Option<usize>,
    pub seller: Option<usize>,
    pub description: Option<usize>,
}

/// How a table tells money that came in from money that went out.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Layout {
    /// It does not: all its rows go one way.
    OneWay,
    Paired {
        debit: usize,
        credit: usize,
    },
    Signed(usize),
    /// As on a card's statement, where a charge is positive.
    Charges(usize),
    /// By a word in another column.
    Sided {
        amount: usize,
        debits: Filter,
        credits: Filter,
    },
}

/// The column that says how each deal ended.
#[derive(Debug)]
pub(super) struct Stages {
    pub place: usize,
    pub won: Vec<String>,
    pub lost: Vec<String>,
}

impl Books {
    pub(super) fn of(table: &Asked) -> Self {
        let (frame, words) = (table.frame, &WORDS.columns);
        let columns = &frame.shape.columns;
        let names: Vec<_> = columns.iter().map(|column| plain_words(&column.name)).collect();
        let file = table.headers.first().map_or("", |header| short_name(&header.source_ref));
        let title = plain_words(&format!("{} {}", frame.shape.title, file.rsplit_once('.').map_or(file, |it| it.0)));
        let best = |phrases: &Phrases, fits: &dyn Fn(usize) -> bool| {
            let ranked = (0..columns.len()).filter(|place| fits(*place));
            ranked.filter_map(|place| Some((phrases.rank(&names[place])?, place))).min().map(|(_, place)| place)
        };
        let is_kind = |place: usize, kind| columns[place].kind == kind && columns[place].filled > 0;
        let is_text = |place| is_kind(place, ColumnKind::Text) && !words.calendar.is_in(&names[place]);
        let is_date = |place| is_kind(place, ColumnKind::Date);
        let is_number = |place: usize| columns[place].kind == ColumnKind::Number;
        let running = (0..columns.len()).find(|place| columns[*place].is_running && columns[*place].unit.is_some());
        let balance =
            running.or_else(|| best(&words.balance, &|place| is_number(place) && !words.owed.is_in(&names[place])));
        let balance = balance.filter(|_| running.is_some() || !names.iter().any(|name| words.owed.is_in(name)));
        let adds_up = |place| {
            is_number(place) && Some(place) != balance && is_money(&columns[place]) && !words.rate.is_in(&names[place])
        };
        let only = |fits: &dyn Fn(usize) -> bool| {
            let mut places = (0..columns.len()).filter(|place| fits(*place));
            places.next().filter(|_| places.next().is_none())
        };
        let (revenue, expense) = (best(&words.revenue, &adds_up), best(&words.expense, &adds_up));
        let amount = revenue.or(best(&words.amount, &adds_up)).or(expense).or(only(&adds_up));
        let stages = (0..columns.len())
            .filter(|place| is_kind(*place, ColumnKind::Text))
            .find_map(|place| Stages::of(frame, place));
        let main_dates = |place| is_date(place) && !words.side_date.is_in(&names[place]);
        let end_date = best(&words.end_date, &is_date);
        let date = (end_date.filter(|_| stages.is_some()).or(best(&words.main_date, &main_dates)))
            .or((0..columns.len()).find(|place| main_dates(*place)))
            .or((0..columns.len()).find(|place| is_date(*place)));
        let seller = best(&words.seller, &is_text);
        let is_party = |place| is_text(place) && Some(place) != seller && columns[place].texts > 1;
        let mut books = Self {
            layout: Layout::OneWay,
            journal: None,
            amount: amount.or(only(&is_number)),
            lists_spending: names.iter().chain([&title]).any(|name| words.spending_table.is_in(name))
                && revenue.is_none()
                && !names.iter().any(|name| words.selling_table.is_in(name)),
            start_date: best(&words.start_date, &|place| is_date(place) && Some(place) != end_date),
            category: best(&words.category, &|place| is_text(place) && columns[place].texts <= FEW_TEXTS),
            status: best(&words.status, &|place| is_text(place) && columns[place].texts <= MAX_KINDS),
            customer: best(&words.customer, &is_party),
            vendor: best(&words.vendor, &is_party),
            description: best(&words.description, &is_text),
            profit: best(&words.profit, &adds_up),
            location: best(&words.location, &is_text),
            quantity: best(&words.quantity, &is_number),
            lists_sales: revenue.is_some()
                || stages.is_some()
                || names
                    .iter()
                    .chain([&title])
                    .any(|name| words.selling_table.is_in(name) || words.selling_title.is_in(name)),
            names: names.clone(),
            title,
            revenue,
            expense,
            balance,
            stages,
            date,
            end_date,
            seller,
        };
        let pair =
            best(&words.debit, &adds_up).zip(best(&words.credit, &adds_up)).filter(|(debit, credit)| debit != credit);
        let thanks: Vec<_> = WORDS.values.card_payment.0.iter().map(|phrase| phrase.join(" ")).collect();
        let descriptions = books.description.filter(|place| balance.is_none() && columns[*place].texts <= FEW_TEXTS);
        books.lists_spending |= descriptions.is_some_and(|place| is_mentioned(&frame.cells[place].texts, &thanks));
        books.layout = books.layout_of(frame, pair);
        let is_balanced = match books.layout {
            Layout::Paired { debit, credit } => {
                let total = |place: usize| columns[place].number(columns[place].total.into()).map(|it| it.abs());
                total(debit) == total(credit)
            }
            Layout::Signed(amount) => columns[amount].total == 0,
            _ => false,
        };
        let account = best(&words.account, &is_text);
        books.journal = account.filter(|_| is_balanced && running.is_none());
        if books.is_ledger() {
            // A ledger's "Account" is the company's own, or a heading of its books.
            books.customer = best(&words.customer, &|place| is_party(place) && Some(place) != account);
        }
        books
    }

    fn layout_of(&self, frame: &Frame, pair: Option<(usize, usize)>) -> Layout {
        if let Some((debit, credit)) = pair.filter(|_| self.stages.is_none()) {
            return Layout::Paired { debit, credit };
        }
        let columns = &frame.shape.columns;
        let amount =
            self.amount.filter(|place| self.revenue.is_none() && self.stages.is_none() && is_money(&columns[*place]));
        let Some(amount) = amount else { return Layout::OneWay };
        let Column { negatives, filled, .. } = columns[amount];
        let sided = (0..columns.len()).filter(|_| negatives == 0).find_map(|place| {
            let [debits, credits] =
                [&WORDS.values.debit, &WORDS.values.credit].map(|side| values_in(frame, place, &|it| side.is(it)));
            // Beside other values, such as "Transfer", only whole words are taken for a side.
            let is_all = debits.len() + credits.len() == columns[place].texts;
            let are_words =
                columns[place].texts <= MAX_SIDES && debits.iter().chain(&credits).all(|side| side.len() > 3);
            let has_sides = !debits.is_empty() && !credits.is_empty() && (is_all || are_words);
            let filter = |values| Filter::new(&columns[place].name, Test::OneOf(values));
            has_sides.then(|| Layout::Sided { amount, debits: filter(debits), credits: filter(credits) })
        });
        // A few credit notes among invoices do not make a bank account.
        let lists_invoices = self.names.iter().any(|name| WORDS.columns.selling_table.is_in(name));
        sided.unwrap_or(match () {
            () if negatives == 0 || lists_invoices && negatives * 5 < filled && self.balance.is_none() => {
                Layout::OneWay
            }
            () if self.lists_spending && negatives * 3 < filled => Layout::Charges(amount),
            () => Layout::Signed(amount),
        })
    }

    pub(super) fn is_ledger(&self) -> bool {
        self.layout != Layout::OneWay
    }

    /// The column that names customers, vendors or sellers.
    pub(super) fn party(&self, sense: Sense) -> Option<usize> {
        let described = self.description.filter(|_| self.is_ledger() || self.lists_spending);
        match sense {
            Sense::Customer if self.is_ledger() => self.customer.or(self.vendor).or(described),
            Sense::Customer => self.customer.filter(|_| !self.lists_spending),
            Sense::Vendor if self.is_ledger() || !self.lists_sales => self.vendor.or(described),
            Sense::Seller => self.seller,
            _ => None,
        }
    }

    /// Whether a word can have this sense of this table.
    pub(super) fn admits(&self, sense: Sense) -> bool {
        match sense {
            Sense::Net | Sense::Burn | Sense::NetOfRefunds => self.is_ledger(),
            Sense::Loss => self.profit.is_some() && self.stages.is_none(),
            Sense::Balance | Sense::OpeningBalance => self.balance.is_some() || self.journal.is_some(),
            Sense::Duration => self.start_date.is_some() && self.end_date.is_some(),
            Sense::Won | Sense::Lost | Sense::Closed | Sense::Open | Sense::WinRate | Sense::LossRate => {
                self.stages.is_some()
            }
            Sense::Deal => self.stages.is_some(),
            Sense::Started => self.start_date.is_some(),
            Sense::Customer | Sense::Vendor | Sense::Seller => self.party(sense).is_some(),
            Sense::Event => self.amount.is_some() && self.stages.is_none() || self.is_ledger(),
            _ if sense.is_money() => self.amount.is_some() || self.is_ledger(),
            _ => true,
        }
    }
}

impl Stages {
    fn of(frame: &Frame, place: usize) -> Option<Self> {
        let among = |words: &Phrases| values_in(frame, place, &|value| words.is_in(value));
        let (won, lost) = (among(&WORDS.values.won), among(&WORDS.values.lost));
        let is_stage = WORDS.columns.stage.is_in(&plain_words(&frame.shape.columns[place].name));
        let is_fit = frame.shape.columns[place].texts <= MAX_KINDS && is_stage && won.len() + lost.len() > 0;
        is_fit.then_some(Self { place, won, lost })
    }
}

pub(super) fn is_money(column: &Column) -> bool {
    column.unit.as_deref().is_some_and(|unit| unit != PERCENT)
}

/// The texts whose words pass a test, in a column that has few.
pub(super) fn values_in(frame: &Frame, place: usize, passes: &dyn Fn(&[String]) -> bool) -> Vec<String> {
    /// A chart of accounts has no more.
    const MAX_VALUES: usize = 500;
    let column = &frame.shape.columns[place];
    let texts = frame.cells[place].texts.iter().filter(|_| column.kind.is_text() && column.texts <= MAX_VALUES);
    texts.filter(|text| passes(&plain_words(text))).map(str::to_owned).collect()
}
