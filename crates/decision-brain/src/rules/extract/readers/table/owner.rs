//! Decides whose a table is. Any capitalised word in a heading may be a name, and a table that is wrongly taken for
//! another's is lost to every question on the company, so only a heading that is little more than the name counts.

use regex::regex;

use crate::domain::fact::SubjectType;
use crate::domain::table::Table;
use crate::rules::extract::reading::Party;
use crate::rules::extract::scene::Scene;

/// How many words a heading may have besides the name, as in "Zorbly Stats".
const MAX_OTHER_WORDS: usize = 3;

/// The company or product that a table is about, if not the venture. `earlier` is that of the table before it.
pub(crate) fn owner_of(scene: &Scene, table: &Table, earlier: Option<&Party>) -> Option<Party> {
    let headings = |party: &Party| {
        let most = party.name.split(' ').count() + MAX_OTHER_WORDS;
        let name = party.name.clone();
        table.title.iter().filter(move |line| line.contains(&name) && line.split(' ').count() <= most)
    };
    let legal_form =
        regex!(r"(?i)\b(?:inc|corp|corporation|company|co|ltd|limited|llc|plc|gmbh|ag|sa|nv|bv)\.?(?:$|,| and | [-–])");
    let owner = scene.section.owner.as_ref()?;
    let is_sure = match scene.participants.form.is_formal {
        true => owner.kind == SubjectType::Company && headings(owner).any(|line| legal_form.is_match(line)),
        false => {
            scene.section.owns_we
                || scene.is_outside()
                || owner.kind == SubjectType::Company
                || headings(owner).next().is_some()
        }
    };
    is_sure.then_some(owner).or(earlier.filter(|earlier| headings(earlier).next().is_some())).cloned()
}
