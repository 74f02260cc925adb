//! What is redacted, and what is not.

use super::*;

/// Put together here so that no scanner takes this file for a leak.
fn key(prefix: &str) -> String {
    format!("{prefix}{}", "a1B2c3D4".repeat(5))
}

fn private_key() -> String {
    let label = "RSA PRIVATE KEY-----";
    format!("-----BEGIN {label}\n{}\n{}\nAb==\n-----END {label}", key("MII"), key("x"))
}

#[test]
fn secrets_are_replaced_and_their_surroundings_kept() {
    let prefixes = ["sk-ant-api03-", "sk-", "ghp_", "github_pat_", "glpat-", "xoxb-", "AIza", "sk_live_", "hf_"];
    let mut cases: Vec<(&str, String, &str)> = prefixes.map(|prefix| ("use ", key(prefix), " here")).into();
    cases.extend([
        ("id ", format!("AKIA{}", "Q7".repeat(8)), "."),
        ("", format!("{}.{}.{}", key("eyJ"), key("eyJ"), key("")), ""),
        ("key:\n", private_key(), "\nand more"),
        ("", private_key().replace('\n', "\\n"), "\"}"),
        ("", format!("-----BEGIN {}\n{}", "PRIVATE KEY-----", key("MII")), "\nwas cut off"),
        ("postgres://app:", "p@ss:word".into(), "@db.example/main"),
        ("postgres://u:", "p@ss/w0rd".into(), "@db/x"),
        ("DB_PASSWORD='", "correct horse battery".into(), "' and more"),
        ("{\"password\": \"", "it's a, b; c".into(), "\"}"),
        ("curl -s -u admin:", "hunter".into(), " https://example.com"),
        ("mysql --password ", "hunter22x".into(), " shop"),
        ("redis://:", "hunter".into(), "@cache"),
        ("https://api.example/v1?api_key=", key(""), "&page=2"),
        ("-H 'Authorization: Bearer ", key(""), "'"),
        ("Authorization: Basic ", "dXNlcjpwYXNzd29yZA==".into(), ""),
        ("export DB_PASSWORD=", "swordfish".into(), "\n"),
        ("aws_secret_access_key = ", key("w/"), ""),
        ("{\"client_secret\": \"", "opensesame".into(), "\"}"),
        ("{\"log\": \"one\\n", key("ghp_"), "\\ntwo\"}"),
        ("The password is ", "hunter2".into(), "."),
        ("login --token ", key(""), " --verbose"),
    ]);
    for (before, secret, after) in cases {
        let redacted = redact(&format!("{before}{secret}{after}"));
        assert_eq!(redacted.text, format!("{before}{MARK}{after}"));
        assert_eq!(redacted.kinds.len(), 1, "{secret}");
        assert_eq!(redact(&redacted.text).kinds, [""; 0], "{secret}");
    }
}

#[test]
fn text_that_only_speaks_of_secrets_is_left_alone() {
    for text in [
        "Set API_KEY=$OPENAI_API_KEY, or DB_PASSWORD=<your password>",
        "token = lexer.next_token(1); max_tokens=4096000000",
        "The password is required, and the token is refreshed. Bearer authentication is used.",
        "postgres://app:${PASSWORD}@db/main and http://localhost:8080/a@b",
        "Fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8; see task-management-and-scheduling-system",
        "password: String, secret_key: Option<Vec<u8>>, PWD=/home/ana",
        "error: unexpected token: 'identifier'; token = \"end of input\"",
        "docker run -u 1000:1000 app, then pass --password instead",
        "scikit is sk-learn; 東京 token: café",
    ] {
        assert_eq!(redact(text), Redacted { text: text.to_owned(), kinds: vec![] });
    }
}

#[test]
fn a_stream_is_redacted_alike_wherever_it_is_cut() {
    let short = format!("one {}\r\n{}\nhttps://a:b@c\nlast {}", key("ghp_"), private_key(), key("sk-"));
    let one_long_line = format!("{} ", key("ghp_")).repeat(2000);
    for (text, sizes) in [(short, 1..60), (one_long_line, 4090..4093)] {
        for size in sizes {
            let mut stream = StreamRedactor::default();
            let mut shown: Vec<u8> = text.as_bytes().chunks(size).flat_map(|piece| stream.push(piece)).collect();
            assert!(stream.held.len() <= 2 * LONGEST_SECRET);
            shown.extend(stream.finish());
            assert_eq!(String::from_utf8(shown).unwrap(), redact(&text).text, "pieces of {size}");
        }
    }
}

#[test]
fn colours_hide_no_secret_and_otherwise_stay() {
    assert_eq!(redact(&format!("\x1b[01;31m\x1b[K{}\x1b[m", key("ghp_"))).text, MARK);
    assert_eq!(redact("\x1b[34mDB_PASSWORD\x1b[0m=swordfish").text, "DB_PASSWORD=[REDACTED]");
    assert_eq!(redact("\x1b[31merror\x1b[0m").text, "\x1b[31merror\x1b[0m");
}

#[test]
fn a_field_of_json_is_read_beside_its_name() {
    let object = |password: &str, token: &str| serde_json::json!({"db": [{"password": password, "user": "app"}], "say": "\"a\"\n", "note": token, "token": 7});
    assert_eq!(redact_json(object("swordfish", &key("ghp_"))), object(MARK, MARK));
}

#[test]
fn a_cut_leaves_no_half_of_a_secret() {
    assert_eq!(quoted("postgres://app:swordfish@db/main", 22), "postgres://app:[REDACT…");
    let failure = format!("{}{}{}", "building\n".repeat(200), private_key(), "\ndone".repeat(70));
    let lesson = crate::agent::notes::error_fix("make", &failure, "Mended.");
    assert!(lesson.contains(MARK) && !lesson.contains("a1B2"), "{lesson}");
}
