//! Reads who takes part from the head of a source: a mail's addresses, or the attendees of a meeting.

use mcp_core::wording::capitalised;
use regex::regex;

use crate::domain::name::person::Person;
use crate::text::layout::{Block, BlockKind, Layout};
use crate::vocabulary::word_list;

const HEAD_BLOCKS: usize = 12;
const ATTENDEES: [&str; 5] = ["present", "attendees", "attending", "in attendance", "participants"];

/// The people in a line such as "Present: Dana Wu (CEO), Tom Berg". One word alone may as well name a company.
pub(crate) fn attendees(layout: &Layout) -> impl Iterator<Item = &str> {
    let list = |block: &Block| {
        let (label, names) = layout.plain[block.range.clone()].split_once(':')?;
        ATTENDEES.contains(&&*label.trim().to_lowercase()).then_some(names)
    };
    let lists = layout.blocks.iter().take(HEAD_BLOCKS).filter_map(list);
    let entries = lists.flat_map(|names| regex!(r"(?:\([^)]*\)|[^,;])+").find_iter(names));
    let entries = entries.flat_map(|entry| entry.as_str().split(" and ")).map(str::trim);
    entries.filter(|entry| (2..=3).contains(&Person::of(entry).name.split_whitespace().count()))
}

/// The domain of a mail that stays inside one company: the sender and every recipient have it.
pub(crate) fn shared_domain(layout: &Layout) -> Option<String> {
    let is_header = |block: &&Block| matches!(block.kind, BlockKind::Field { .. } | BlockKind::Heading { level: 0 });
    let addresses = |fields: &[&str]| {
        let is_wanted = |block: &&Block| matches!(&block.kind, BlockKind::Field { name } if fields.contains(&&**name));
        let lines = layout.blocks.iter().take_while(is_header).filter(is_wanted);
        let words = lines.flat_map(|line| layout.plain[line.range.clone()].split([',', ';', ' ']));
        Vec::from_iter(words.filter(|word| word.contains('@')).map(|word| word.trim_matches(['<', '>'])))
    };
    let (sender, recipients) = (*addresses(&["from"]).first()?, addresses(&["to", "cc", "bcc"]));
    // A mailing is addressed to its own sender, and hides its readers.
    let has_reader = recipients.iter().any(|recipient| *recipient != sender);
    domain_of(sender).filter(|domain| has_reader && recipients.iter().all(|it| domain_of(it).as_ref() == Some(domain)))
}

/// The company that an address's domain names.
pub(crate) fn company_of(person: &str) -> Option<String> {
    domain_of(person).map(|domain| capitalised(&domain))
}

/// "acme" for `dana@mail.acme.co.uk`, and nothing for a private address.
pub(crate) fn domain_of(person: &str) -> Option<String> {
    let ends_host = |letter: char| !letter.is_alphanumeric() && !"-._".contains(letter);
    let host = person.split_once('@')?.1.split(ends_host).next()?.trim_end_matches('.').to_lowercase();
    let name = psl::domain_str(&host)?.split('.').next()?;
    (!word_list("header", "mail_providers").split_whitespace().any(|provider| provider == name) && !name.is_empty())
        .then(|| name.replace('-', ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_belongs_to_whoever_registered_its_domain() {
        for (person, expected) in [
            ("Dana <dana@mail.Acme.co.uk>", Some("acme")),
            ("Bo (bo@loom.net.au)", Some("loom")),
            ("cy@blue-harbor.ne.jp.", Some("blueharbor")),
            ("tom@lumen.example", Some("lumen")),
            ("ann@yahoo.com.au", None),
            ("ann@net.au", None),
            ("root@localhost", None),
        ] {
            assert_eq!(domain_of(person).as_deref(), expected, "{person}");
        }
    }
}
