//! `verify` finds what was changed behind the board's back.

use magi_board::{Board, Caller};
use mcp_core::store::{Row, Value as Cell};
use mcp_core::testing::TestStore;
use mcp_core::{Server, on_both_back_ends};
use serde_json::{Value, json};

use crate::rig::{Rig, check, mentions, vote};

on_both_back_ends!(
    a_change_by_sql_is_named,
    kept_heads_show_a_thread_that_was_rewritten_whole,
    a_change_to_any_cell_of_any_table_is_found,
    a_decision_of_the_first_version_is_checked_as_far_as_its_journal_allows,
    a_new_decision_cannot_pass_for_one_of_the_first_version,
);

/// The tables that hold nothing of a decision or a thread but copies: who may connect, wake-ups, replies for a retry,
/// and the search index. A table that is not named here is tampered with.
const OTHER_TABLES: [&str; 7] = ["migrations", "tokens", "sessions", "secrets", "signals", "replies", "search_"];

async fn a_change_by_sql_is_named(store: TestStore) {
    let client = store.client(&[]).await;
    for thread in ["a", "b", "c", "d", "e", "f"] {
        for body in ["One.", "Two.", "Three."] {
            client.post(thread, body).await;
        }
    }
    for positions in ["yes yes no", "yes yes no", "no"] {
        client.votes(client.start(json!({})).await, positions).await;
    }
    for (sealed, positions) in [(false, "no no yes"), (true, "conditional conditional no"), (true, "yes no info")] {
        client.votes(client.start(json!({"sealed": sealed})).await, positions).await;
    }
    store.run(&["arbitrate", "6", "--ruling", "no", "--reason", "Too risky."]).success();
    for _ in 7..=10 {
        client.start(json!({"artifact": "plan.md", "context": "The plan.", "deadline_secs": 3600})).await;
    }
    mentions(store.run(&["verify"]).success().stdout, "Intact.");

    let tamperings = [
        ("UPDATE board_messages SET body = 'Too.' WHERE id = 2", "\"a\": message 2 was altered"),
        ("UPDATE board_messages SET author = 'casper' WHERE id = 6", "\"b\": message 6 was altered"),
        ("DELETE FROM board_messages WHERE id = 8", "\"c\": 1 message is missing between message 7 and message 9"),
        ("DELETE FROM board_messages WHERE id = 12", "\"d\": 1 message is missing at the end of the thread"),
        ("DELETE FROM board_messages WHERE thread = 'e'", "\"e\": 3 messages are missing"),
        ("UPDATE board_decisions SET ruling = 'no' WHERE id = 1", "decision 1 differs from its journal in its outcome"),
        ("UPDATE board_votes SET position = 'yes' WHERE decision_id = 2", "the vote of casper in round 1"),
        ("UPDATE board_votes SET position = 'yes' WHERE decision_id = 3", "the vote of melchior in round 1"),
        (
            "UPDATE board_votes SET position = 'no', message_id = NULL WHERE decision_id = 4 AND seat = 'casper'",
            "decision 4 differs from its journal in the vote of casper",
        ),
        // This would leave the ruling without its conditions.
        (
            "UPDATE board_decisions SET ruling_round = 2 WHERE id = 5",
            "decision 5 differs from its journal in its outcome",
        ),
        (
            "UPDATE board_decisions SET arbitration = NULL WHERE id = 6",
            "decision 6 differs from its journal in its outcome",
        ),
        ("UPDATE board_decisions SET seats = '[]' WHERE id = 7", "decision 7 differs from its journal in its title"),
        (
            "UPDATE board_decisions SET artifact = 'x.md' WHERE id = 8",
            "decision 8 differs from its journal in its title",
        ),
        (
            "UPDATE board_decisions SET deadline_at = NULL WHERE id = 9",
            "decision 9 differs from its journal in its title",
        ),
        (
            "UPDATE board_decisions SET context_message_id = 1 WHERE id = 10",
            "decision 10 differs from its journal in its context",
        ),
    ];
    for (statement, _) in tamperings {
        store.sql(statement).await;
    }
    let audit = store.run(&["verify"]);
    assert_eq!(audit.code, 1);
    tamperings.iter().for_each(|(_, finding)| mentions(&audit.stdout, finding));
    check(&store.run(&["verify", "--json"]).json(), json!({"ok": false, "heads.thread": ["f"]}));
}

async fn kept_heads_show_a_thread_that_was_rewritten_whole(store: TestStore) {
    let (client, forgery) = (store.client(&[]).await, store.another().await);
    client.post("plan", "We ship on Monday.").await;
    let kept = store.folder().join("heads.json");
    std::fs::write(&kept, store.run(&["verify", "--json"]).success().stdout).unwrap();
    let against_kept = ["verify", "--against", kept.to_str().unwrap()];

    client.post("plan", "Agreed.").await;
    store.run(&against_kept).success();

    forgery.client(&[]).await.post("plan", "We ship on Friday.").await;
    forgery.run(&["verify"]).success();
    let audit = forgery.run(&against_kept);
    assert_eq!(audit.code, 1);
    mentions(audit.stdout, "rewritten at or before message 1");
}

/// Decisions in every state, between them with a value in every column that can have one.
async fn fill_with_every_state(store: &TestStore) {
    let absent = "[[seats]]\nname = 'dora'\nactive = false\ntype = 'command'\ncommand = ['no-such-program']";
    let seats = crate::rig::SEATS.map(|name| format!("[[seats]]\nname = '{name}'\npersona = 'Careful.'\n")).concat();
    store.set(&(seats + absent));
    let client = store.client(&[]).await;
    let full = json!({"artifact": "plan.md", "context": "The plan.", "deadline_secs": 3600, "protocol": "adaptive"});
    let ruled = client.start(full).await;
    client.votes(ruled, "yes no conditional").await;
    client.votes(ruled, "no no yes").await;
    let arbitrated = client.start(json!({"sealed": false, "seats": ["melchior", "dora"]})).await;
    store.run(&["arbitrate", &arbitrated.to_string(), "--ruling", "no", "--reason", "Too few."]).success();
    let cancelled = client.start(json!({"sealed": false, "seats": ["melchior", "casper"]})).await;
    client.votes(cancelled, "yes").await;
    client.ok("cancel_decision", json!({"decision_id": cancelled, "reason": "Moot."})).await;
    client.start(json!({"seats": ["dora"]})).await;
    client.votes(client.start(json!({"seats": ["melchior", "casper"]})).await, "conditional").await;
    client.post("plan", "Hello.").await;
}

/// Each table that is not among [`OTHER_TABLES`], with each of its columns, whether that is text, and whether it may be
/// null.
async fn columns(board: &Board) -> Vec<(String, String, bool, bool)> {
    let select = if board.store().location().is_postgres() {
        "SELECT table_name::text, column_name::text, data_type = 'text', is_nullable = 'YES'
        FROM information_schema.columns WHERE table_schema = current_schema()"
    } else {
        "SELECT tables.name, columns.name, columns.type = 'TEXT', NOT columns.\"notnull\" AND NOT columns.pk
        FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns WHERE tables.type = 'table'"
    };
    let rows = board.store().read().await.unwrap().all(select, &[]).await.unwrap();
    let all = rows.iter().map(|row| (row.at(0).unwrap(), row.at(1).unwrap(), row.at(2).unwrap(), row.at(3).unwrap()));
    let is_audited = |table: &str| {
        table.strip_prefix("board_").is_some_and(|name| !OTHER_TABLES.iter().any(|other| name.starts_with(other)))
    };
    all.filter(|(table, ..): &(String, _, _, _)| is_audited(table)).collect()
}

/// Other values for a cell. In JSON, each field in turn is changed.
fn alterations(cell: &Cell, is_text: bool, is_nullable: bool) -> Vec<Cell> {
    let mut others = match cell {
        Cell::Integer(number) => {
            vec![Cell::Integer(number + 1), Cell::Integer(number - 1), Cell::Integer(number + 1000)]
        }
        Cell::Text(text) => match serde_json::from_str(text) {
            Ok(json @ (Value::Array(_) | Value::Object(_))) => {
                altered_json(&json).iter().map(|other| Cell::Text(other.to_string())).collect()
            }
            _ => vec![Cell::Text(other_text(text))],
        },
        Cell::Null if is_text => ["yes", "no_majority"].map(|text| Cell::Text(text.into())).into(),
        _ => vec![Cell::Integer(1)],
    };
    others.extend((is_nullable && *cell != Cell::Null).then_some(Cell::Null));
    others
}

fn altered_json(json: &Value) -> Vec<Value> {
    let with_part = |key: Value, part: &Value| {
        let changed = altered_json(part).into_iter().chain((!part.is_null()).then_some(Value::Null));
        Vec::from_iter(changed.map(|other| {
            let mut whole = json.clone();
            *whole.pointer_mut(&format!("/{}", key.to_string().trim_matches('"'))).unwrap() = other;
            whole
        }))
    };
    match json {
        Value::Object(fields) => fields.iter().flat_map(|(key, field)| with_part(json!(key), field)).collect(),
        Value::Array(items) => match items.split_last() {
            Some((last, rest)) => [with_part(json!(rest.len()), last), vec![json!(rest)]].concat(),
            None => vec![json!([""])],
        },
        Value::String(text) => vec![other_text(text).into()],
        Value::Number(number) => vec![(number.as_i64().unwrap() + 1).into()],
        Value::Bool(is_so) => vec![(!is_so).into()],
        Value::Null => vec!["x".into(), json!({"round": 1, "cause": "x"})],
    }
}

/// A text that can stand in the same place, so that the change is not found merely because the row cannot be read.
fn other_text(text: &str) -> String {
    let words = [
        ["yes", "no", "conditional", "info"],
        ["vote", "adaptive", "critique", "vote"],
        ["open", "split", "closed", "cancelled"],
        ["external", "command", "api", "external"],
        ["too_few_votes", "no_majority", "too_few_votes", "no_majority"],
        ["caller", "web", "terminal", "caller"],
    ];
    let next = words.iter().find_map(|words| Some(words[(words.iter().position(|word| *word == text)? + 1) % 4]));
    let later = text.parse::<chrono::DateTime<chrono::Utc>>().map(|time| time + chrono::TimeDelta::milliseconds(1));
    next.map(str::to_owned).or(later.ok().map(|time| time.to_rfc3339())).unwrap_or_else(|| format!("{text}x"))
}

/// Changes each cell in turn and puts it back, and gives the columns in which some change went unnoticed.
async fn unnoticed_changes(store: &TestStore) -> Vec<String> {
    let (board, mut unnoticed) = (store.library().await, Vec::new());
    let row_id = if store.location().is_postgres() { "ctid::text" } else { "rowid" };
    for (table, column, is_text, is_nullable) in columns(&board).await {
        let row_id = if table == "board_threads" { "thread" } else { row_id };
        // The chain treats all messages alike, and how far the index has got is no part of the record.
        let rows = match table.as_str() {
            "board_messages" => "WHERE id IN (1, 2) OR thread = 'plan'",
            "board_counters" => "WHERE name <> 'indexed'",
            _ => "",
        };
        let set = async |row: &Cell, value: &Cell| {
            let update = format!(
                "UPDATE {table} SET {column} = {} WHERE {row_id} = {} RETURNING {row_id}",
                sql(value),
                sql(row)
            );
            let mut transaction = board.store().write("tampering").await.unwrap();
            // The database itself refuses a change that repeats a key.
            let moved_to = cell_in(&transaction.one(&update, &[]).await.ok()?, 0);
            transaction.commit().await.ok().map(|()| moved_to)
        };
        let select = format!("SELECT {row_id}, {column} FROM {table} {rows}");
        let cells = board.store().read().await.unwrap().all(&select, &[]).await.unwrap();
        let mut n_changes = 0;
        for (mut row, cell) in cells.iter().map(|row| (cell_in(row, 0), cell_in(row, 1))) {
            for other in alterations(&cell, is_text, is_nullable) {
                let Some(moved_to) = set(&row, &other).await else { continue };
                if board.verify(&Caller::owner(), &[]).await.unwrap().ok {
                    unnoticed.push(format!("{table}.{column}"));
                }
                row = set(&moved_to, &cell).await.unwrap();
                n_changes += 1;
            }
        }
        assert!(n_changes > 0, "{table}.{column} was never changed: give it a row");
        assert!(board.verify(&Caller::owner(), &[]).await.unwrap().ok, "{table}.{column} was not put back");
    }
    unnoticed.sort();
    unnoticed.dedup();
    unnoticed
}

fn cell_in(row: &Row, index: usize) -> Cell {
    row.at(index).map(Cell::Integer).or_else(|_| row.at(index).map(Cell::Text)).unwrap_or(Cell::Null)
}

fn sql(cell: &Cell) -> String {
    match cell {
        Cell::Integer(number) => number.to_string(),
        Cell::Text(text) => format!("'{}'", text.replace('\'', "''").replace('\0', "\u{FFFF}")),
        _ => "NULL".to_owned(),
    }
}

async fn a_change_to_any_cell_of_any_table_is_found(store: TestStore) {
    fill_with_every_state(&store).await;
    check(&store.run(&["verify", "--json"]).success().json(), json!({"n_decisions": 5, "unvouched": null}));
    assert_eq!(unnoticed_changes(&store).await, [""; 0]);

    let tamperings = [
        (
            "UPDATE board_decisions SET context_message_id = NULL WHERE id = 1",
            "decision 1 differs from its journal in its context",
        ),
        ("UPDATE board_decisions SET max_rounds = 9 WHERE id = 2", "decision 2 differs"),
        ("UPDATE board_decisions SET seats = replace(seats, 'Careful', 'Rash') WHERE id = 3", "decision 3 differs"),
        ("UPDATE board_decisions SET created_at = created_at - 1 WHERE id = 4", "the time of its opening"),
        ("DELETE FROM board_turns", "decision 5 differs from its journal in the votes that it awaits"),
        ("INSERT INTO board_votes VALUES (6, 1, 'casper', 'yes', NULL, NULL, '[]', 'Early.')", "decision 6 is missing"),
    ];
    for (statement, _) in tamperings {
        store.sql(statement).await;
    }
    let audit = store.run(&["verify"]);
    assert_eq!(audit.code, 1);
    tamperings.iter().for_each(|(_, finding)| mentions(&audit.stdout, finding));
}

async fn a_decision_of_the_first_version_is_checked_as_far_as_its_journal_allows(store: TestStore) {
    store.import_released();
    let unvouched = ["folder", "max_rounds", "seats"].map(|column| format!("board_decisions.{column}"));
    assert_eq!(unnoticed_changes(&store).await, unvouched);

    let client = store.client(&[]).await;
    client.ok("cast_position", vote(3, "casper", "no")).await;
    client.start(json!({})).await;
    let said = store.run(&["verify"]).success().stdout;
    mentions(&said, "Cannot vouch for max_rounds, folder, seats.persona, seats.type, seats.fingerprint");
    mentions(&said, ": 1 to 3.");
    check(&store.run(&["verify", "--json"]).json(), json!({"ok": true, "unvouched.decision_ids": [1, 2, 3]}));
}

async fn a_new_decision_cannot_pass_for_one_of_the_first_version(store: TestStore) {
    let client = store.client(&[]).await;
    client.start(json!({})).await;
    let question = client.thread("d1").await[0]["body"].take();
    let (without_terms, _) = question.as_str().unwrap().split_once("\n\nTerms: ").unwrap();
    store.sql(&format!("UPDATE board_messages SET body = '{without_terms}'")).await;
    mentions(store.run(&["verify"]).stdout, "message 1 was altered");
}
