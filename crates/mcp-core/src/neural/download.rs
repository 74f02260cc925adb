//! Fetches a published model: once, resuming what an earlier process began, and checked against pinned checksums.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::time::Duration;

use reqwest::{StatusCode, header};
use sha2::{Digest, Sha256};

use crate::outbound::http_client;

/// One revision of a model on Hugging Face.
pub(crate) struct Published {
    pub(crate) publisher: &'static str,
    pub(crate) name: &'static str,
    pub(crate) revision: &'static str,
    pub(crate) files: &'static [Pinned<'static>],
}

pub(crate) struct Pinned<'a> {
    pub(crate) name: &'a str,
    pub(crate) size: u64,
    pub(crate) sha256: &'a str,
}

/// A file gets its name only once it has been checked, so one of the right size is taken to be whole.
pub(crate) fn is_fetched(model: &Published, folder: &Path) -> bool {
    model.files.iter().all(|file| file.is_in(folder))
}

/// Fetches what `folder` lacks, from Hugging Face or from the mirror in `HF_ENDPOINT`.
pub(crate) async fn fetch(model: &Published, folder: &Path) -> io::Result<()> {
    let is_yes = |value: String| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str());
    if std::env::var("HF_HUB_OFFLINE").is_ok_and(is_yes) {
        return Err(io::Error::new(io::ErrorKind::Unsupported, "HF_HUB_OFFLINE forbids fetching it"));
    }
    let hub = std::env::var("HF_ENDPOINT").ok().filter(|hub| !hub.is_empty());
    let hub = hub.as_deref().unwrap_or("https://huggingface.co").trim_end_matches('/');
    let Published { publisher, name, revision, files } = model;
    fetch_files(&format!("{hub}/{publisher}/{name}/resolve/{revision}"), files, folder).await
}

async fn fetch_files(source: &str, files: &[Pinned<'_>], folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let lock = File::create(folder.join("download.lock"))?;
    while let Err(refusal) = lock.try_lock() {
        match refusal {
            TryLockError::WouldBlock => tokio::time::sleep(Duration::from_millis(200)).await,
            TryLockError::Error(cause) => return Err(cause),
        }
    }
    for file in files.iter().filter(|file| !file.is_in(folder)) {
        let path = folder.join(format!("{}.part", file.name));
        let mut part = File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
        if part.seek(io::SeekFrom::End(0))? < file.size {
            append_rest(&format!("{source}/{}", file.name), file.size, &mut part).await?;
        }
        if tokio::task::spawn_blocking(move || sync_and_hash(part)).await?? != file.sha256 {
            fs::remove_file(&path)?;
            return Err(io::Error::other(format!("{} does not have the expected checksum", file.name)));
        }
        fs::rename(&path, folder.join(file.name))?;
    }
    Ok(())
}

async fn append_rest(address: &str, size: u64, part: &mut File) -> io::Result<()> {
    let url = http_client::parse_url(address).ok_or_else(|| io::Error::other("HF_ENDPOINT is not a web address"))?;
    let shown = http_client::shown(&url);
    let failure = |cause: reqwest::Error| io::Error::other(format!("{shown}: {}", http_client::root_cause(&cause)));
    let builder = http_client::builder_for(&url).map_err(io::Error::other)?;
    let mut request = builder.read_timeout(Duration::from_secs(60)).build().map_err(failure)?.get(url);
    if let had @ 1.. = part.stream_position()? {
        request = request.header(header::RANGE, format!("bytes={had}-"));
    }
    let mut response = request.send().await.map_err(failure)?;
    match response.status() {
        StatusCode::PARTIAL_CONTENT => {}
        StatusCode::OK => part.set_len(0).and_then(|()| part.rewind())?,
        status => return Err(io::Error::other(format!("{shown} answered {status}"))),
    }
    while part.stream_position()? <= size
        && let Some(chunk) = response.chunk().await.map_err(failure)?
    {
        part.write_all(&chunk)?;
    }
    Ok(())
}

fn sync_and_hash(mut file: File) -> io::Result<String> {
    file.sync_all()?;
    file.rewind()?;
    let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
    while let count @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
    }
    Ok(hex::encode(hasher.finalize()))
}

impl Pinned<'_> {
    fn is_in(&self, folder: &Path) -> bool {
        fs::metadata(folder.join(self.name)).is_ok_and(|file| file.len() == self.size)
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
    use tokio::net::TcpListener;

    use super::*;

    /// Fetches the ten digits from a server that gives one reply. Returns the outcome and the request.
    async fn fetch_digits(folder: &Path, status: &str, length: usize, body: &str) -> (io::Result<()>, String) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let source = format!("http://{}", listener.local_addr().unwrap());
        let serve = async {
            let (mut stream, mut request) = (BufReader::new(listener.accept().await.unwrap().0), String::new());
            while stream.read_line(&mut request).await.unwrap() > 2 {}
            stream
                .write_all(format!("HTTP/1.1 {status}\r\ncontent-length: {length}\r\n\r\n{body}").as_bytes())
                .await
                .unwrap();
            request
        };
        let sha256 = crate::system::digest::sha256_hex("0123456789");
        let files = [Pinned { name: "digits", size: 10, sha256: &sha256 }];
        tokio::join!(fetch_files(&source, &files, folder), serve)
    }

    #[tokio::test]
    async fn a_download_that_breaks_off_is_resumed_or_begun_again() {
        for (status, rest) in [("206 Partial Content", "456789"), ("200 OK", "0123456789")] {
            let folder = tempfile::tempdir().unwrap();
            assert!(fetch_digits(folder.path(), "200 OK", 10, "0123").await.0.is_err());
            assert!(!folder.path().join("digits").exists());
            let (outcome, request) = fetch_digits(folder.path(), status, rest.len(), rest).await;
            outcome.unwrap();
            assert!(request.contains("bytes=4-"), "{request}");
            assert_eq!(fs::read_to_string(folder.path().join("digits")).unwrap(), "0123456789");
        }
    }

    #[tokio::test]
    async fn other_bytes_and_refusals_leave_nothing_in_the_way_of_a_later_try() {
        let folder = tempfile::tempdir().unwrap();
        for (status, body, cause) in [("200 OK", "<html></html>", "checksum"), ("503 Busy", "", "503")] {
            let failure = fetch_digits(folder.path(), status, body.len(), body).await.0.unwrap_err();
            assert!(failure.to_string().contains(cause), "{failure}");
            assert!(!folder.path().join("digits").exists());
        }
        fetch_digits(folder.path(), "200 OK", 10, "0123456789").await.0.unwrap();
    }
}
