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

#[tokio::test]
async fn a_certificate_is_checked_against_its_authority_and_its_name() {
    let Some(plain) = TestStore::postgres().await else { return };
    let home = TestStore::sqlite();
    certificate(&home, "authority", "");
    certificate(&home, "stranger", "");
    let signed = "-CA authority.crt -CAkey authority.key -addext basicConstraints=CA:FALSE";
    certificate(&home, "server", &format!("{signed} -addext subjectAltName=IP:127.0.0.1"));
    let folder = home.folder().display();
    let options =
        format!("-c fsync=off -c ssl=on -c ssl_cert_file={folder}/server.crt -c ssl_key_file={folder}/server.key");
    let cluster = Cluster::start_with(&options).unwrap();
    let url = cluster.create_database().await.to_argument();
    let trusting = |url: &str, authority: &str| {
        home.at(Location::Postgres(format!("{url}?sslmode=verify-full&sslrootcert={authority}.crt")))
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
