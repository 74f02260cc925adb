//! What is redacted, and what is not.

use serde_json::json;

use super::stream::LONGEST_SECRET;
use super::*;

const VALUE: &str = "vK9qLm2x-Rt7w \"Zp4/n\u{e9}&3Hs8";

fn redact(text: &str) -> Redacted {
    Secrets::default().redact_with_kinds(text)
}

fn knowing(values: &[&str]) -> Secrets {
    Secrets::default().with(values.iter().map(|value| (*value).to_owned()).collect())
}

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
            let mut stream = StreamRedactor::new(&Secrets::default());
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
    let object = |password: &str, token: &str| json!({"db": [{"password": password, "user": "app"}], "say": "\"a\"\n", "note": token, "token": 7});
    assert_eq!(Secrets::default().redact_json(object("swordfish", &key("ghp_"))), object(MARK, MARK));
}

#[test]
fn a_cut_leaves_no_half_of_a_secret() {
    assert_eq!(Secrets::default().quoted("postgres://app:swordfish@db/main", 22), "postgres://app:[REDACT…");
    let secrets = knowing(&[VALUE]);
    assert_eq!(
        secrets.redact(&format!("a {}... b …{} c", &VALUE[..9], &VALUE[9..])),
        "a [REDACTED]... b …[REDACTED] c"
    );
    assert_eq!(secrets.redact(&format!("a {}\n{} c", &VALUE[..12], &VALUE[12..])), "a [REDACTED]\n[REDACTED] c");
    assert_eq!(knowing(&["production-7Hq2"]).redact("to production\n"), "to production\n");
}

#[test]
fn a_name_and_its_value_together_say_what_is_secret() {
    let secret = [
        ("PGPASSWORD", "swordfish"),
        ("dbPassword", "correct horse"),
        ("DB_PASS", "4711"),
        ("MYSQL_PWD", "hunter2"),
        ("api-key", "plainwords"),
        ("NPM_TOKEN_2", "opensesame"),
        ("SECRET_KEY_BASE", "opensesame"),
        ("AWS_SECRET_ACCESS_KEY", "/wJalrXUtnF/K7MDENG/bPxRfiCY"),
        ("STRIPE_KEY", "4eC39HqLyjWD"),
        ("SLACK_WEBHOOK_URL", "https://chat.example/T0A1B2C3D4"),
        ("TOKEN", "123456789012345"),
        ("API_TOKEN", "12345678"),
        ("NO_REPLY_PASSWORD", "swordfish"),
        ("ENABLE_PASSWORD", "cisco123"),
        ("MAX_MIND_LICENSE_KEY", "opensesame"),
    ];
    for (name, value) in secret {
        assert_eq!(secrets_in_variable(name, &format!("{value}\n")), [value], "{name}");
    }
    let harmless = [
        ("SSH_AUTH_SOCK", "/tmp/ssh-Xk29fLq81a/agent.77"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/etc/keys/ci.json"),
        ("MAX_TOKENS", "4096"),
        ("OUTPUT_TOKEN", "128000"),
        ("TOKENIZERS_PARALLELISM", "false"),
        ("HAS_SECRET", "false"),
        ("MIN_PASSWORD", "1024"),
        ("MASK_SECRETS", "True"),
        ("API_TOKEN", "1"),
        ("POSTGRES_PASSWORD", "postgres"),
        ("TOKEN_URL", "https://login.example/oauth2Token9"),
        ("SECRET_NAME", "billing-db"),
        ("PWD", "/work"),
        ("OLDPWD", "/work"),
        ("GIT_AUTHOR_NAME", "Ada Lovelace"),
        ("CACHE_KEY", "9fceb02d0ae598e9"),
        ("key", "PROJ-1234"),
        ("MONKEY", "4eC39HqLyjWD"),
    ];
    for (name, value) in harmless {
        assert_eq!(secrets_in_variable(name, value), [""; 0], "{name}");
    }
    let inputs = json!({"db": {"host": "db.example", "password": "swordfish"}, "credentials": {"user": "ada-l0velace99", "kind": "x", "blob": "4eC39HqLyjWD"}});
    assert_eq!(secrets_in_fields(inputs.as_object().unwrap()), ["swordfish", "4eC39HqLyjWD"]);
}

#[test]
fn a_known_value_is_hidden_in_the_forms_that_programs_give_it() {
    let secrets = knowing(&[VALUE, "first line of it\r\nsecond", "4711", "abcdefgh12", "gh12ijklmn"]);
    for form in [
        VALUE,
        r#"vK9qLm2x-Rt7w \"Zp4/né&3Hs8"#,
        r#"vK9qLm2x-Rt7w \"Zp4/n\u00e9&3Hs8"#,
        r#"vK9qLm2x-Rt7w \\\"Zp4/né&3Hs8"#,
        "vK9qLm2x-Rt7w%20%22Zp4%2Fn%C3%A9%263Hs8",
        "vK9q\x1b[1mLm2x-Rt7w \"Zp4/né&3Hs8",
        r"first line of it\r\nsecond",
        "second",
        "4711",
        "abcdefgh12ijklmn",
    ] {
        assert_eq!(secrets.redact(&format!("<{form}>")), "<[REDACTED]>", "{form}");
    }
    assert_eq!(knowing(&[r#"it's "a" b\c"#]).redact(r#"<it\'s "a" b\\c>"#), "<[REDACTED]>");
    assert_eq!(secrets.redact("147110 seconds"), "147110 seconds");
    assert_eq!(secrets.redact_json(json!({"n": 4711, VALUE: 1})), json!({"n": MARK, MARK: 1}));
    assert_eq!(knowing(&["hunter22 and more"]).redact("PASSWORD=hunter22 and more!"), "PASSWORD=[REDACTED]!");
}

#[test]
fn places_give_back_the_secrets_of_a_stored_value() {
    let stored = json!([{"a": format!("x {VALUE} y {VALUE}"), "b": 4711}]);
    let places = knowing(&[VALUE, "4711", "absent-1234"]).places_in(&[&stored]);
    assert_eq!(places.read(&[&stored]), ["4711", VALUE]);
}

#[test]
fn an_unfinished_line_is_shown_as_far_as_that_gives_nothing_away() {
    let secrets = knowing(&[VALUE, "open sesame now"]);
    let shown_of = |text: &str| {
        let mut stream = StreamRedactor::new(&secrets);
        String::from_utf8([stream.push(text.as_bytes()), stream.show_unfinished()].concat()).unwrap()
    };
    for text in ["Compiling... ", "done\nno newline yet", "tests ....", "\x1b[32mGo on?\x1b[0m [y/N] ", "45%"] {
        assert_eq!(shown_of(text), text);
    }
    let lines = [
        format!("use {VALUE} here"),
        "say open sesame now please".to_owned(),
        format!("with {} and {}.", key("ghp_"), key("sk-ant-")),
        "DB_PASSWORD='correct horse' then curl -u ada:swordfish".to_owned(),
        "at postgres://app:swordfish@db".to_owned(),
        private_key(),
    ];
    for line in lines {
        let mut stream = StreamRedactor::new(&secrets);
        let mut shown: Vec<u8> =
            line.bytes().flat_map(|byte| [stream.push(&[byte]), stream.show_unfinished()].concat()).collect();
        shown.extend(stream.finish());
        // What comes before a key's own characters is the same in every key.
        let shown = String::from_utf8(shown).unwrap().replace("ghp[", "[").replace("sk[", "[").replace("-----B[", "[");
        assert_eq!(shown, secrets.redact(&line));
    }
}
