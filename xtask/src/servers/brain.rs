//! decision-brain's row of the table.

use decision_brain::Brain;
use mcp_core::Server as _;

use super::{Parser, Server, Tool, Write};

const COMPANY: &str = r#"{"items": [
    {"source_type": "note", "source_ref": "finance", "valid_at": "2026-03-02", "metadata": {"remark": "TEXT"},
     "body": "We have 18 months of runway.\n\nTEXT",
     "facts": [{"subject": "we", "subject_type": "venture", "predicate": "runway:months",
                "value": {"number": 18, "unit": "months"}, "verbatim_quote": "We have 18 months of runway."}]},
    {"source_type": "email", "source_ref": "board update", "valid_at": "2026-03-09", "body": "We have 9 months of runway.",
     "facts": [{"subject": "we", "subject_type": "venture", "predicate": "runway:months",
                "value": {"number": 9, "unit": "months"}, "verbatim_quote": "We have 9 months of runway."}]},
    {"source_type": "research", "source_ref": "rivals", "valid_at": "2026-03-10",
     "body": "Acme has 40 employees. Zenith has 12 customers.",
     "facts": [{"subject": "Acme", "subject_type": "company", "predicate": "metric:headcount",
                "value": {"number": 40}, "verbatim_quote": "Acme has 40 employees."},
               {"subject": "Zenith", "subject_type": "company", "predicate": "metric:customers",
                "value": {"number": 12}, "verbatim_quote": "Zenith has 12 customers."}]},
    {"source_type": "call", "source_ref": "private", "valid_at": "2026-03-11", "body": "Ann: Please forget this call."}
]}"#;

const PARCEL: &str = r#"{"items": [
    {"source_type": "note", "source_ref": "TEXT", "valid_at": "2026-03-02", "body": "TEXT\n\nIt has 12 customers.",
     "facts": [{"subject": "KEY", "subject_type": "company", "predicate": "metric:parcels",
                "value": {"number": 12}, "verbatim_quote": "It has 12 customers."}]},
    {"source_type": "doc", "source_ref": "receipt KEY", "valid_at": "2026-03-02", "body": "Received."}
]}"#;

pub(super) const SERVER: Server = Server {
    name: Brain::ABOUT.name,
    prefix: "brain",
    main_table: "brain_sources",
    roles: Brain::ABOUT.roles,
    tools: Tool::all_of::<Brain>,
    http_flags: &[],
    files: &[("own-words.toml", "vocabulary = 'inputs/0/words.toml'")],
    story: &[
        ("ingest_items", COMPANY),
        ("ask", r#"{"question": "What is our runway?", "proposal": "Hire two. TEXT"}"#),
        ("log_decision", r#"{"decision_id": "@ask/decision_id", "human_decision": "approved", "note": "TEXT"}"#),
        ("amend_decision", r#"{"decision_id": "@ask/decision_id", "kind": "outcome", "note": "TEXT"}"#),
        ("get_contradictions", "{}"),
        ("resolve_contradiction", r#"{"contradiction_id": "@get_contradictions/contradictions/0/id", "note": "TEXT"}"#),
        ("query_facts", r#"{"predicate": "metric:headcount"}"#),
        ("correct_fact", r#"{"fact_id": "@query_facts/facts/0/id", "reason": "TEXT", "value": {"number": 41}}"#),
        ("query_entities", r#"{"type": "company"}"#),
        (
            "merge_entities",
            r#"{"keep_id": "@query_entities/entities/0/id", "merge_id": "@query_entities/entities/1/id", "reason": "TEXT"}"#,
        ),
        ("forget_source", r#"{"source_id": "@ingest_items/results/3/source_id", "reason": "TEXT"}"#),
    ],
    readings: &[
        ("get_source", r#"{"source_id": "@ingest_items/results/0/source_id"}"#),
        ("get_source", r#"{"source_id": "@ingest_items/results/2/source_id"}"#),
        ("query_decisions", r#"{"decision_id": "@ask/decision_id"}"#),
        ("get_contradictions", r#"{"resolved": true}"#),
        ("query_facts", r#"{"status": "retracted"}"#),
        ("query_sources", r#"{"query": "employees"}"#),
    ],
    writes: &[
        Write {
            call: ("ingest_items", PARCEL),
            reply: r#"{"ingested": 2, "duplicates": 0, "failed": 0}"#,
            list: ("query_sources", r#"{"source_type": "note"}"#),
            rows: "sources",
            id: ("/results/0/source_id", "/source_id"),
            row: r#"{"source_ref": "TEXT", "version": 1, "predicates": {"metric:parcels": 1}}"#,
            twin: Some(("query_sources", r#"{"source_type": "doc"}"#)),
            search: Some(("query_sources", r#"{"source_type": "note", "query": "KEY"}"#)),
            sequel: None,
        },
        Write {
            call: ("ask", r#"{"question": "What is our runway?", "proposal": "TEXT"}"#),
            reply: r#"{"pending": true}"#,
            list: ("query_decisions", "{}"),
            rows: "decisions",
            id: ("/decision_id", "/decision_id"),
            row: r#"{"proposal": "TEXT"}"#,
            twin: None,
            search: None,
            sequel: Some((
                (
                    "log_decision",
                    r#"{"decision_id": "@ask/decision_id", "human_decision": "approved", "note": "TEXT"}"#,
                ),
                r#"{"human_decision": "approved", "note": "TEXT"}"#,
            )),
        },
    ],
    audits: &["doctor"],
    parsers: &[
        Parser { samples: "documents", command: &["ingest", "FILES"] },
        Parser { samples: "settings", command: &["--config", "FILE", "call", "query_signals"] },
        Parser { samples: "vocabularies", command: &["--config", "own-words.toml", "ask", "How many pallets ship?"] },
    ],
};
