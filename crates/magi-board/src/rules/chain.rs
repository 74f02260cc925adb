//! The hashes that make the journal auditable: each thread's chain, a decision's terms, and the seal on a vote.

use mcp_core::digest::sha256_hex;

use super::answer::Answer;

/// The end of a thread's chain. The default is that of a thread with no messages.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct ChainEnd {
    pub(crate) n_messages: i64,
    pub(crate) last_id: i64,
    /// When the last message was stored, in Unix milliseconds.
    pub(crate) last_at_ms: i64,
    pub(crate) hash: String,
}

/// What a message's hash covers. Its own id is not known until it is stored, so the next link covers that.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Content<'a> {
    pub(crate) thread: &'a str,
    pub(crate) author: &'a str,
    pub(crate) kind: &'a str,
    pub(crate) body: &'a str,
    pub(crate) artifact: Option<&'a str>,
    pub(crate) created_at_ms: i64,
}

/// A message as the store has it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Link<'a> {
    pub(crate) id: i64,
    /// Its place in its thread, from 1.
    pub(crate) number: i64,
    pub(crate) hash: &'a str,
    pub(crate) content: Content<'a>,
}

/// The first thing that is wrong with a thread.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Break {
    /// The message that was altered, or the one next to the gap.
    pub(crate) message_id: Option<i64>,
    pub(crate) problem: String,
}

impl Link<'_> {
    /// The end of a chain that stops at this message.
    pub(crate) fn as_chain_end(&self) -> ChainEnd {
        let Self { id, number, hash, content } = *self;
        ChainEnd { n_messages: number, last_id: id, last_at_ms: content.created_at_ms, hash: hash.to_owned() }
    }
}

impl ChainEnd {
    /// The hash of the message that comes next.
    pub(crate) fn next_hash(&self, content: Content<'_>) -> String {
        digest([
            Some("magi-board message 1"),
            Some(&self.hash),
            Some(&self.last_id.to_string()),
            Some(content.thread),
            Some(&(self.n_messages + 1).to_string()),
            Some(content.author),
            Some(content.kind),
            Some(content.body),
            content.artifact,
            Some(&content.created_at_ms.to_string()),
        ])
    }

    /// Checks the next stored message, and moves on to it.
    pub(crate) fn follow(&mut self, link: Link<'_>) -> Result<(), Break> {
        let id = link.id;
        let is_intact_here = link.hash == self.next_hash(link.content);
        if is_intact_here && link.number == self.n_messages + 1 {
            *self = link.as_chain_end();
            return Ok(());
        }
        let problem = match link.number.saturating_sub(self.n_messages + 1) {
            missing @ 1.. if !is_intact_here && self.n_messages == 0 => {
                format!("{} missing before message {id}, at the start of the thread", count(missing))
            }
            missing @ 1.. if !is_intact_here => {
                format!("{} missing between message {} and message {id}", count(missing), self.last_id)
            }
            _ => format!("message {id} was altered"),
        };
        Err(Break { message_id: Some(id), problem })
    }

    /// Checks that the chain, followed to here, ends where the store says that it does.
    pub(crate) fn ends_at(&self, recorded: &Self) -> Result<(), Break> {
        let (message_id, problem) = match recorded.n_messages.saturating_sub(self.n_messages) {
            0 if self == recorded => return Ok(()),
            missing @ 1.. => {
                let last = recorded.last_id;
                (last, format!("{} missing at the end of the thread, up to message {last}", count(missing)))
            }
            0 => (self.last_id, format!("message {} is not the one that the thread's head records", self.last_id)),
            _ => (self.last_id, format!("the thread's head stops short of message {}", self.last_id)),
        };
        Err(Break { message_id: Some(message_id), problem })
    }
}

/// Commits to a vote without telling it. The salt keeps anyone from trying the four positions.
pub(crate) fn seal(decision_id: i64, round: u32, seat: &str, answer: &Answer, salt: &str) -> String {
    let fields = [
        "magi-board seal 1",
        &decision_id.to_string(),
        &round.to_string(),
        seat,
        answer.position.as_str(),
        &answer.conditions.join("\n"),
        &answer.reasoning,
        salt,
    ];
    digest(fields.map(Some))
}

/// SHA-256 over netstrings, so that no two lists of fields give the same bytes.
pub(super) fn digest<'a>(fields: impl IntoIterator<Item = Option<&'a str>>) -> String {
    let netstring =
        |field: Option<&str>| field.map_or_else(|| "-,".to_owned(), |text| format!("{}:{text},", text.len()));
    sha256_hex(String::from_iter(fields.into_iter().map(netstring)))
}

fn count(messages: i64) -> String {
    if messages == 1 { "1 message is".to_owned() } else { format!("{messages} messages are") }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CONTENT: Content<'_> =
        Content { thread: "t", author: "human", kind: "consulta", body: "é?", artifact: None, created_at_ms: 1000 };

    /// Chains messages 10, 20 and 30, lets `tamper` at them, and tells what is then found.
    #[track_caller]
    fn check(tamper: fn(&mut Vec<Link<'_>>), expected: &str) {
        let mut ends = vec![ChainEnd::default()];
        for number in 1..=3 {
            let hash = ends[ends.len() - 1].next_hash(CONTENT);
            ends.push(ChainEnd { n_messages: number, last_id: number * 10, last_at_ms: 1000, hash });
        }
        let mut links: Vec<_> = ends[1..]
            .iter()
            .map(|end| Link { id: end.last_id, number: end.n_messages, hash: &end.hash, content: CONTENT })
            .collect();
        tamper(&mut links);
        let mut end = ChainEnd::default();
        let found = links.into_iter().try_for_each(|link| end.follow(link)).and_then(|()| end.ends_at(&ends[3]));
        assert_eq!(found.err().map(|found| found.problem).unwrap_or_default(), expected);
    }

    #[test]
    fn an_untouched_chain_holds() {
        check(|_| (), "");
    }

    #[test]
    fn a_change_to_any_field_names_the_message() {
        check(|links| links[1].content.thread = "u", "message 20 was altered");
        check(|links| links[1].content.author = "casper", "message 20 was altered");
        check(|links| links[1].content.kind = "critica", "message 20 was altered");
        check(|links| links[1].content.body = "e?", "message 20 was altered");
        check(|links| links[1].content.artifact = Some(""), "message 20 was altered");
        check(|links| links[1].content.created_at_ms = 1001, "message 20 was altered");
        check(|links| links[1].hash = "00", "message 20 was altered");
        check(|links| links[1].number = 9, "message 20 was altered");
        check(|links| links[1].id = 21, "message 30 was altered");
        check(|links| links[2].id = 31, "message 31 is not the one that the thread's head records");
    }

    #[test]
    fn a_removal_names_the_gap() {
        check(|links| _ = links.remove(0), "1 message is missing before message 20, at the start of the thread");
        check(|links| _ = links.remove(1), "1 message is missing between message 10 and message 30");
        check(|links| links.truncate(1), "2 messages are missing at the end of the thread, up to message 30");
    }

    #[test]
    fn the_hash_is_the_one_that_the_guide_describes() {
        let bytes = "20:magi-board message 1,0:,1:0,1:t,1:1,5:human,8:consulta,3:é?,-,4:1000,";
        assert_eq!(ChainEnd::default().next_hash(CONTENT), sha256_hex(bytes));
    }

    #[test]
    fn the_seal_is_the_one_that_the_guide_describes() {
        let answer = Answer::new(crate::Position::No, "Why.", &["a", "b"]).unwrap();
        let bytes = "17:magi-board seal 1,1:7,1:2,6:casper,2:no,3:a\nb,4:Why.,4:salt,";
        assert_eq!(seal(7, 2, "casper", &answer, "salt"), sha256_hex(bytes));
    }
}
