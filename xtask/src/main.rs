//! `cargo xtask`.

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    xtask::run().await
}
