//! What `doctor` reports.

use mcp_core::{Check, Health};

use super::Brain;

impl Brain {
    pub(crate) async fn health_checks(&self) -> Vec<Check> {
        let venture = match self.profile().venture() {
            Some(name) => Check::new("venture", Health::Ok, format!("\"We\" is {name}.")),
            None => {
                let advice =
                    "Set `venture` to the company's name, so that what is said of it by name counts as its own.";
                Check::new("venture", Health::Warning, advice)
            }
        };
        let predicates = format!("It has {} predicates.", self.vocabulary.predicates().count());
        let checks = [
            Some(venture),
            Some(Check::new("vocabulary", Health::Ok, predicates)),
            Some(self.check_reading().await),
            Some(self.index.check().await),
            Some(self.reranker.check().await),
            #[cfg(feature = "model")]
            Some(self.check_llm()),
            #[cfg(feature = "files")]
            self.check_watched_folder().await,
        ];
        checks.into_iter().flatten().collect()
    }
}
