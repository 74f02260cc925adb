//! The two kinds of model, and the published ones that are fetched unless the settings name a folder.

use std::io;
use std::path::Path;

use cabinet_bert::{CrossEncoder, Encoder};

use super::loader::Model;
use crate::{
    neural::download::{Pinned, Published},
    system::digest,
};

const VOCABULARY: Pinned = Pinned {
    name: "vocab.txt",
    size: 231_508,
    sha256: "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
};

pub(super) struct SentenceModel {
    /// Stored with each vector. It differs between models whose folders have the same name.
    pub(super) name: String,
    pub(super) encoder: Encoder,
}

impl Model for SentenceModel {
    const DEFAULT: Published = Published {
        publisher: "sentence-transformers",
        name: "all-MiniLM-L6-v2",
        revision: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        files: &[
            Pinned {
                name: "config.json",
                size: 612,
                sha256: "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
            },
            VOCABULARY,
            Pinned {
                name: "model.safetensors",
                size: 90_868_376,
                sha256: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
            },
        ],
    };
    const SETTING: &str = "model_dir";
    const KIND: &str = "sentence model";
    const WITH: &str = "Search is hybrid";
    const WITHOUT: &str = "Search is by keyword";

    fn read(folder: &Path) -> io::Result<Self> {
        let encoder = Encoder::load(folder)?;
        let folder_name = folder.file_name().unwrap_or_default().display();
        Ok(Self { name: format!("{folder_name}@{}", &digest::sha256_hex(&encoder.sample)[..8]), encoder })
    }
}

impl Model for CrossEncoder {
    const DEFAULT: Published = Published {
        publisher: "cross-encoder",
        name: "ms-marco-MiniLM-L6-v2",
        revision: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
        files: &[
            Pinned {
                name: "config.json",
                size: 794,
                sha256: "380e02c93f431831be65d99a4e7e5f67c133985bf2e77d9d4eba46847190bacc",
            },
            VOCABULARY,
            Pinned {
                name: "model.safetensors",
                size: 90_870_598,
                sha256: "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
            },
        ],
    };
    const SETTING: &str = "reranker_dir";
    const KIND: &str = "cross-encoder";
    const WITH: &str = "Texts are reranked";
    const WITHOUT: &str = "Texts are not reranked";

    fn read(folder: &Path) -> io::Result<Self> {
        Self::load(folder)
    }
}
