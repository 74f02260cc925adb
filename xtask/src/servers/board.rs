//! magi-board's row of the table. Its seats are the default ones, which are external, so it starts no program.

use magi_board::Board;
use mcp_core::Server as _;

use super::{Parser, Server, Tool, Write};

pub(super) const SERVER: Server = Server {
    name: Board::ABOUT.name,
    prefix: "board",
    main_table: "board_messages",
    roles: Board::ABOUT.roles,
    tools: Tool::all_of::<Board>,
    http_flags: &[],
    files: &[],
    story: &[
        (
            "post_message",
            r#"{"thread": "plan", "author": "casper", "kind": "analysis", "body": "The lock is TEXT", "artifact": "TEXT"}"#,
        ),
        ("start_decision", r#"{"title": "Migrate by day? TEXT", "context": "ALTER TABLE TEXT"}"#),
        ("cast_position", r#"{"decision_id": 1, "author": "melchior", "position": "yes", "body": "TEXT"}"#),
        ("cast_position", r#"{"decision_id": 1, "author": "balthasar", "position": "no", "body": "TEXT"}"#),
        (
            "cast_position",
            r#"{"decision_id": 1, "author": "casper", "position": "conditional", "body": "TEXT", "conditions": ["TEXT"]}"#,
        ),
        (
            "post_message",
            r#"{"thread": "d1", "author": "human", "kind": "arbitration", "ruling": "yes", "body": "TEXT"}"#,
        ),
        ("start_decision", r#"{"title": "Drop the old index?"}"#),
        ("cancel_decision", r#"{"decision_id": 2, "reason": "TEXT"}"#),
        ("start_decision", r#"{"title": "Ship on Friday?", "protocol": "critique"}"#),
        ("cast_position", r#"{"decision_id": 3, "author": "melchior", "position": "no", "body": "Sealed: TEXT"}"#),
    ],
    readings: &[
        ("read_thread", r#"{"thread": "plan"}"#),
        ("read_thread", r#"{"thread": "d1"}"#),
        ("read_thread", r#"{"thread": "d2"}"#),
        ("wait_messages", r#"{"thread": "d3"}"#),
        ("get_message", r#"{"id": 1}"#),
        ("search_messages", r#"{"query": "lock"}"#),
        ("get_decision", r#"{"decision_id": 1}"#),
        ("get_decision", r#"{"decision_id": 2}"#),
        ("get_decision", r#"{"decision_id": 3}"#),
    ],
    writes: &[
        Write {
            call: ("post_message", r#"{"thread": "parcels", "author": "human", "kind": "reply", "body": "TEXT"}"#),
            reply: "{}",
            list: ("read_thread", r#"{"thread": "parcels"}"#),
            rows: "messages",
            id: ("/id", "/id"),
            row: r#"{"author": "human", "body": "TEXT"}"#,
            twin: None,
            search: Some(("search_messages", r#"{"thread": "parcels", "query": "KEY"}"#)),
            sequel: None,
        },
        Write {
            call: ("start_decision", r#"{"title": "TEXT", "context": "Of KEY", "seats": ["casper"]}"#),
            reply: r#"{"status": "open"}"#,
            list: ("list_decisions", "{}"),
            rows: "decisions",
            id: ("/decision_id", "/id"),
            row: r#"{"title": "TEXT"}"#,
            twin: None,
            search: None,
            sequel: Some((
                (
                    "cast_position",
                    r#"{"decision_id": "@start_decision/decision_id", "author": "casper", "position": "yes", "body": "TEXT"}"#,
                ),
                r#"{"status": "closed", "ruling": "yes"}"#,
            )),
        },
    ],
    audits: &["doctor", "verify"],
    parsers: &[
        Parser { samples: "settings", command: &["--config", "FILE", "call", "list_seats"] },
        Parser { samples: "diffs", command: &["inspect", "risk"] },
    ],
};
