//! TLS to PostgreSQL, with certificates that the test makes.

use std::process::Command;

use mcp_core::{
    platform,
    store::Location,
    testing::{Cluster, TestStore, run},
};

/// Makes `NAME.crt` and `NAME.key`, as the user that PostgreSQL will run as.
fn certificate(home: &TestStore, name: &str, flags: &str) {
    let request = format!(
        "req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN={name} \
         -keyout {name}.key -out {name}.crt {flags}"
    );
    let mut openssl = Command::new("openssl");
    platform::run_unprivileged(openssl.args(request.split_whitespace()).current_dir(home.folder()), home.folder());
    run(&mut openssl).success();
}

/// A cluster that shows `server.crt`.
fn encrypted_cluster(home: &TestStore, more_options: &str) -> Option<Cluster> {
    let folder = home.folder().display();
    Cluster::start_with(&format!(
        "-c fsync=off -c ssl=on -c ssl_cert_file={folder}/server.crt -c ssl_key_file={folder}/server.key {more_options}"
    ))
}

/// A database for which `authority.crt` vouches, and `stranger.crt` does not.
async fn encrypted_database(home: &TestStore) -> Option<(Cluster, String)> {
    certificate(home, "authority", "");
    certificate(home, "stranger", "");
    let signed = "-CA authority.crt -CAkey authority.key -addext basicConstraints=CA:FALSE";
    certificate(home, "server", &format!("{signed} -addext subjectAltName=IP:127.0.0.1"));
    let cluster = encrypted_cluster(home, "")?;
    let url = cluster.create_database().await.to_argument();
    Some((cluster, url))
}

#[tokio::test]
async fn a_certificate_is_checked_against_its_authority_and_its_name() {
    let Some(plain) = TestStore::postgres().await else { return };
    let home = TestStore::sqlite();
    let (_cluster, url) = encrypted_database(&home).await.unwrap();
    let trusting = |url: &str, authority: &str| {
        let folder = home.folder().display();
        home.at(Location::Postgres(format!("{url}?sslmode=verify-full&sslrootcert={folder}/{authority}.crt")))
    };

    for server in crate::servers() {
        let running = server.over_stdio(&trusting(&url, "authority")).await.unwrap();
        let is_encrypted = format!(
            "SELECT bool_and(ssl)::text FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = '{}'",
            server.name
        );
        assert_eq!(home.at(Location::Postgres(url.clone())).sql(&is_encrypted).await.unwrap(), "true");
        running.close().await.unwrap();

        for (store, cause) in [
            (trusting(&url, "stranger"), "UnknownIssuer"),
            (trusting(&url.replace("127.0.0.1", "localhost"), "authority"), "not valid for name"),
            (trusting(&url, "missing"), "missing.crt"),
            (trusting(&plain.location().to_argument(), "authority"), "does not support TLS"),
        ] {
            let (tool, arguments) = server.writes[0].list;
            let error = server.run(&store, &["call", tool, arguments]).json()["error"].take();
            assert_eq!(error["code"], "store_denied", "{error}");
            assert!(error["message"].to_string().contains(cause), "{error}");
            assert!(error["recovery"].to_string().contains("sslrootcert"), "{error}");
        }
    }
}

/// Opens the store at `url` with a real binary, and gives the error if there is one.
fn complaint(home: &TestStore, url: &str, variables: &[(&str, &str)]) -> String {
    let mut command = home.command_without_db(crate::binary("magi-board"));
    let outcome = run(command.args(["--db", url, "token", "list"]).envs(variables.iter().copied()));
    if outcome.code == 0 { String::new() } else { outcome.stderr }
}

#[track_caller]
fn check(home: &TestStore, url: &str, variables: &[(&str, &str)], cause: &str) {
    let complaint = complaint(home, url, variables);
    assert!(complaint.contains(cause) && complaint.is_empty() == cause.is_empty(), "{url} {variables:?}: {complaint}");
}

#[tokio::test]
async fn a_named_authority_is_the_only_one_in_every_mode() {
    let home = TestStore::sqlite();
    let Some((_cluster, url)) = encrypted_database(&home).await else { return };
    let by_name = url.replace("127.0.0.1", "localhost");
    // This makes the server's authority one of the system's.
    let system = ("SSL_CERT_FILE", "authority.crt");
    for mode in ["prefer", "require", "verify-ca", "verify-full"] {
        check(&home, &format!("{url}?sslmode={mode}&sslrootcert=authority.crt"), &[], "");
        check(&home, &format!("{url}?sslmode={mode}&sslrootcert=stranger.crt"), &[system], "UnknownIssuer");
        check(&home, &url, &[system, ("PGSSLMODE", mode), ("PGSSLROOTCERT", "stranger.crt")], "UnknownIssuer");
    }
    check(&home, &format!("{by_name}?sslmode=verify-ca&sslrootcert=authority.crt"), &[], "");
    check(&home, &format!("{url}?sslmode=require"), &[], "");
    check(&home, &format!("{url}?sslmode=verify-full"), &[system], "");
    check(&home, &format!("{url}?sslrootcert=system"), &[system], "");
    check(&home, &format!("{by_name}?sslrootcert=system"), &[system], "not valid for name");
    check(&home, &format!("{url}?sslmode=verify-ca"), &[system], "only sslmode=verify-full");

    std::fs::create_dir(home.folder().join(".postgresql")).unwrap();
    std::fs::copy(home.folder().join("stranger.crt"), home.folder().join(".postgresql/root.crt")).unwrap();
    check(&home, &format!("{url}?sslmode=require"), &[], "UnknownIssuer");
}

#[tokio::test]
async fn a_self_signed_server_is_trusted_if_listed_and_sees_the_clients_certificate() {
    let home = TestStore::sqlite();
    certificate(&home, "server", "-addext subjectAltName=IP:127.0.0.1");
    certificate(&home, "postgres", "-CA server.crt -CAkey server.key -addext basicConstraints=CA:FALSE");
    let folder = home.folder().display();
    std::fs::write(home.folder().join("hba"), "hostssl postgres all all trust\nhostssl all all all cert").unwrap();
    let more = format!("-c ssl_ca_file={folder}/server.crt -c hba_file={folder}/hba");
    let Some(cluster) = encrypted_cluster(&home, &more) else { return };
    let url = format!("{}?sslmode=verify-full", cluster.create_database().await.to_argument());
    let identity = "sslcert=postgres.crt&sslkey=postgres.key";
    check(&home, &format!("{url}&sslrootcert=server.crt&{identity}"), &[], "");
    check(&home, &format!("{url}&sslrootcert=server.crt"), &[], "client certificate");
    check(&home, &format!("{url}&sslrootcert=postgres.crt&{identity}"), &[], "No TLS connection");
}

#[tokio::test]
async fn an_option_is_honoured_or_refused() {
    let Some(store) = TestStore::postgres().await else { return };
    let url = store.location().to_argument();
    for (query, cause) in [
        ("channel_binding=prefer&gssencmode=disable&connect_timeout=60&target_session_attrs=read-write", ""),
        ("channel_binding=require", "`channel_binding=require` cannot be honoured"),
        ("sslmod=verify-full", "`sslmod`"),
        ("sslcrl=revoked.pem", "`sslcrl=revoked.pem` cannot"),
        ("ssl=true", "does not support TLS"),
        ("connect_timeout=soon", "`connect_timeout` cannot be"),
        ("target_session_attrs=standby", "cannot be honoured"),
        ("target_session_attrs=read-write&options=-c%20default_transaction_read_only%3Don", "rules out"),
    ] {
        check(&store, &format!("{url}?{query}"), &[], cause);
    }
    for (variable, cause) in [
        (("PGSSLMODE", "verify_full"), "`PGSSLMODE` cannot be"),
        (("PGCHANNELBINDING", "require"), "`PGCHANNELBINDING=require` cannot"),
        (("PGREQUIRESSL", "1"), "does not support TLS"),
        (("PGSERVICE", "team"), "`PGSERVICE=team` cannot"),
    ] {
        check(&store, &url, &[variable], cause);
    }
    check(&store, &format!("{url}?sslmode=disable"), &[("PGSSLMODE", "require")], "");
    assert!(!complaint(&store, &format!("{url}?sslpassword=hunter2"), &[]).contains("hunter2"));
}

#[test]
fn setup_hands_on_how_the_database_is_checked_with_whole_paths() {
    let home = TestStore::sqlite();
    let mut command = home.command_without_db(crate::binary("magi-board"));
    command.args(["setup", "claude-desktop", "--db", "postgres://127.0.0.1/team?sslrootcert=ca.crt"]);
    let outcome = run(command.env("PGSSLMODE", "verify-full").env("PGPASSWORD", "hunter2")).success();
    let entry = outcome.json()["mcpServers"]["magi-board"].take();
    let folder = home.folder().canonicalize().unwrap();
    assert_eq!(entry["args"][2], format!("postgres://127.0.0.1/team?sslrootcert={}/ca.crt", folder.display()));
    assert_eq!(entry["env"], serde_json::json!({"PGSSLMODE": "verify-full"}));
}
