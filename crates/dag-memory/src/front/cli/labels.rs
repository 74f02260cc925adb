//! The flags for what a memory is filed under, which `remember` sets and `search` filters by.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::memory::Category;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub(super) struct Labels {
    /// This kind of memory; one that is given none is a fact
    #[arg(long, ignore_case = true, value_parser = category_parser())]
    pub(super) category: Option<Category>,
    /// This tag; may be repeated
    #[arg(long = "tag", visible_alias = "tags", value_name = "TAG", value_delimiter = ',')]
    pub(super) tags: Vec<String>,
    /// This pipeline
    #[arg(long)]
    pub(super) pipeline: Option<String>,
    /// This stage, as one that recalls it
    #[arg(long)]
    pub(super) stage: Option<String>,
}

fn category_parser() -> impl TypedValueParser<Value = Category> {
    PossibleValuesParser::new(Category::ALL.iter().map(Category::to_string))
        .try_map(|name| serde_json::from_value::<Category>(name.to_lowercase().into()))
}
