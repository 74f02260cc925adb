//! The MCP tools. Each is its description and one call of the service.

use mcp_core::{Effect, Spec, Tool};

use crate::codes::{
    ALREADY_VOTED, DECISION_NOT_FOUND, DECISION_NOT_OPEN, FORBIDDEN, INVALID_SETTINGS, MESSAGE_NOT_FOUND, SEAT_ABSENT,
    TOO_LARGE, UNKNOWN_AUTHOR, UNKNOWN_SEAT, WRONG_ROUND,
};
use crate::roles;
use crate::service::Board;

pub(crate) fn all() -> Vec<Tool<Board>> {
    vec![
        list_threads(),
        read_thread(),
        get_message(),
        post_message(),
        wait_messages(),
        start_decision(),
        cast_position(),
        get_decision(),
        list_decisions(),
        list_seats(),
        search_messages(),
        cancel_decision(),
    ]
}

fn list_threads() -> Tool<Board> {
    let spec = Spec {
        name: "list_threads",
        title: "List threads",
        description: "Lists the board's threads, the one with the latest message first. Use it to find where a \
            discussion is. Each row has the thread's name, its number of messages and the time of the last. A thread \
            called d7 is the journal of decision 7. Read one with read_thread.",
        effect: Effect::Reads,
        access: roles::READ,
        errors: &[],
        example: r#"{"limit": 20}"#,
    };
    Tool::new(spec, |board: Board, caller, request| async move { board.list_threads(&caller, request).await })
}

fn read_thread() -> Tool<Board> {
    let spec = Spec {
        name: "read_thread",
        title: "Read a thread",
        description: "Reads a thread's messages in order, after since_id. Use it to catch up on a discussion, or on a \
            decision's question, context and votes (thread d7 for decision 7). Pass next_since_id back as since_id to \
            get every later message exactly once. A thread with no messages gives an empty page. A very long body is \
            marked truncated, and get_message reads the rest. To wait for news, use wait_messages rather than polling.",
        effect: Effect::Reads,
        access: roles::READ,
        errors: &[],
        example: r#"{"thread": "release-plan", "since_id": 0}"#,
    };
    Tool::new(spec, |board: Board, caller, request| async move { board.read_thread(&caller, request).await })
}

fn get_message() -> Tool<Board> {
    let spec = Spec {
        name: "get_message",
        title: "Read a long message",
        description: "Reads one message by its id. Use it for a body that was marked truncated, for a decision's \
            context (context_message_id in the dossier), or for the reasoning behind a vote (message_id in positions). \
            It returns a range of the body; pass next_offset back as offset until it is null. On message_not_found, \
            look the id up with read_thread.",
        effect: Effect::Reads,
        access: roles::READ,
        errors: &[MESSAGE_NOT_FOUND],
        example: r#"{"id": 1, "offset": 0}"#,
    };
    Tool::new(spec, |board: Board, caller, request| async move { board.get_message(&caller, request).await })
}

fn post_message() -> Tool<Board> {
    let spec = Spec {
        name: "post_message",
        title: "Post a message",
        description: "Adds a message to a thread for good, and wakes whoever waits there. Use it to share analysis, \
            criticise, reply or ask. It is never a vote: use cast_position for that. It returns the message's id. The \
            seats that are run for you answer no message, only start_decision. An arbiter's message of the kind arbitraje, in the thread of a split decision, also closes that decision with \
            the given ruling and the body as the reasons; a person is asked to confirm, and arbitrated_decision is then \
            the decision's id. On confirmation_required, pass its recovery on to the person. On unknown_author, see \
            list_seats. On forbidden, leave author out, or leave the \
            arbitration to an arbiter.",
        effect: Effect::Adds,
        access: roles::POST,
        errors: &[UNKNOWN_AUTHOR, DECISION_NOT_FOUND, FORBIDDEN, TOO_LARGE],
        example: r#"{"thread": "release-plan", "author": "melchior", "kind": "analysis", "body": "The migration locks the orders table.", "artifact": "migrations/0042.sql:3"}"#,
    };
    Tool::new(spec, |board: Board, caller, request| async move { board.post_message(&caller, request).await })
        .asks_a_person()
}

fn wait_messages() -> Tool<Board> {
    let spec = Spec {
        name: "wait_messages",
        title: "Wait for messages",
        description: "Waits until a thread has a message after since_id, and returns as read_thread does; at once if \
            there already is one. Use it to wait for a reply, or for a decision's next round. If the time runs out, \
            timed_out is true and there are no messages: that is no error, so call it again with next_since_id.",
        effect: Effect::Reads,
        access: roles::READ,
        errors: &[],
        example: r#"{"thread": "release-plan", "since_id": 0, "timeout_secs": 1}"#,
    };
    Tool::new(spec, |board: Board, caller, request| async move { board.wait_messages(&caller, request).await })
}

fn start_decision() -> Tool<Board> {
    let spec = Spec {
        name: "start_decision",
        title: "Put a question to the council",
        description: "Opens a decision: each seat votes yes, no, conditional or info on the question, and two thirds of \
            all the seats make a ruling. Use it when a plan or a change needs more than one opinion, with a record. Put \
            all that the seats need into context. It returns at once with decision_id, the thread and the seats; then \
            call get_decision with wait_secs. Seats with a program or a model behind them are run for you, and external \
            ones must call cast_position. Seats in degraded cannot vote. On unknown_seat, see list_seats.",
        effect: Effect::Adds,
        access: roles::PROPOSE,
        errors: &[UNKNOWN_SEAT, UNKNOWN_AUTHOR, FORBIDDEN, TOO_LARGE, INVALID_SETTINGS],
        example: r#"{"title": "Is it safe to run migration 42 during the day?", "context": "ALTER TABLE orders ADD COLUMN note TEXT;", "protocol": "adaptive"}"#,
    };
    Tool::new(spec, |board: Board, caller, request| async move { board.start_decision(&caller, request).await })
        .open_world()
}

fn cast_position() -> Tool<Board> {
    let spec = Spec {
        name: "cast_position",
        title: "Vote",
        description: "Casts a seat's vote in the current round of a decision. A seat votes once a round and cannot take \
            it back, so read the decision's thread first. action tells what followed: wait (other seats have yet to \
            vote), close (there is a ruling), next_round (read the others' positions in the thread, then vote again) or \
            split (an arbiter must rule). On wrong_round, read the thread and vote in the round that the error names. \
            On already_voted or decision_not_open, call get_decision.",
        effect: Effect::Irreversible,
        access: roles::VOTE,
        errors: &[
            DECISION_NOT_FOUND,
            DECISION_NOT_OPEN,
            UNKNOWN_SEAT,
            WRONG_ROUND,
            ALREADY_VOTED,
            SEAT_ABSENT,
            FORBIDDEN,
            TOO_LARGE,
        ],
        example: r#"{"decision_id": 1, "author": "balthasar", "position": "conditional", "body": "It takes a short lock on a busy table.", "conditions": ["Set a lock timeout"], "round": 1}"#,
    };
    Tool::new(spec, |board: Board, caller, request| async move { board.cast_position(&caller, request).await })
}

fn get_decision() -> Tool<Board> {
    let spec = Spec {
        name: "get_decision",
        title: "Get a decision",
        description: "Returns a decision's dossier: its status, the ruling with its conditions, the minority report, who \
            is awaited or absent and why, and every round's positions. With wait_secs it returns as soon as the decision \
            is no longer open; if it still is, call again. Only the status closed has a ruling; a split waits for an \
            arbiter. Votes of a sealed round appear when the round ends. confidence is agreement, not certainty: for the \
            majority's reasons, such as what a ruling of info lacks, call read_thread on its thread. On decision_not_found, see list_decisions.",
        effect: Effect::Reads,
        access: roles::READ,
        errors: &[DECISION_NOT_FOUND],
        example: r#"{"decision_id": 1, "wait_secs": 1}"#,
    };
    Tool::new(spec, |board: Board, caller, request| async move {
        board.get_decision(&caller, request).await.map(|dossier| dossier.cut_to_fit())
    })
}

fn list_decisions() -> Tool<Board> {
    let spec = Spec {
        name: "list_decisions",
        title: "List decisions",
        description: "Lists decisions, newest first, each with its question, status, round and ruling. Use awaiting to \
            find where a seat's vote is missing, and the status split to find what waits for an arbiter. get_decision \
            gives the whole dossier of one.",
        effect: Effect::Reads,
        access: roles::READ,
        errors: &[],
        example: r#"{"status": "open", "awaiting": "casper"}"#,
    };
    Tool::new(spec, |board: Board, caller, request| async move { board.list_decisions(&caller, request).await })
}

fn list_seats() -> Tool<Board> {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct NoArguments {}

    let spec = Spec {
        name: "list_seats",
        title: "List seats",
        description: "Lists the council's seats, each with its persona and whether this server can run it, and the \
            arbiters. Use it to choose seats for start_decision, to find the names that may be an author, or to learn \
            why a seat is absent. On invalid_settings, ask the user to correct the file that the error names.",
        effect: Effect::Reads,
        access: roles::READ,
        errors: &[INVALID_SETTINGS],
        example: "{}",
    };
    Tool::new(spec, |board: Board, caller, NoArguments {}| async move { board.list_seats(&caller).await })
}

fn search_messages() -> Tool<Board> {
    let spec = Spec {
        name: "search_messages",
        title: "Search messages",
        description: "Finds messages in all threads, or in one, by plain words: posts, questions, context, votes with \
            their reasoning, and rulings. A thread's name finds its first message. Use it to learn whether something \
            was discussed or decided before. The best \
            match comes first, each with an excerpt and the start of its body; get_message reads the rest, and \
            get_decision the decision behind a thread such as d7. If nothing is related, the page is empty. A sealed \
            vote is not found until its round ends.",
        effect: Effect::Reads,
        access: roles::READ,
        errors: &[],
        example: r#"{"query": "migration locks the orders table"}"#,
    };
    Tool::new(spec, |board: Board, caller, request| async move { board.search_messages(&caller, request).await })
}

fn cancel_decision() -> Tool<Board> {
    let spec = Spec {
        name: "cancel_decision",
        title: "Cancel a decision",
        description: "Withdraws an open or split decision for good, without a ruling. Use it when the question no longer \
            stands. Its heads are stopped, its sealed votes are shown, and the reason goes on record. It returns the \
            dossier. A proposer may cancel only its own decisions, and otherwise gets forbidden. decision_not_open \
            means that it has already ended.",
        effect: Effect::Irreversible,
        access: roles::PROPOSE,
        errors: &[DECISION_NOT_FOUND, DECISION_NOT_OPEN, UNKNOWN_AUTHOR, FORBIDDEN],
        example: r#"{"decision_id": 1, "reason": "The migration was rewritten."}"#,
    };
    Tool::new(spec, |board: Board, caller, request| async move { board.cancel_decision(&caller, request).await })
}
