//! What is left of a ranking, packed small enough to travel in a cursor.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};

use super::{MAX_HITS, Mode, Ranking};

/// The ids of a ranking that have not been shown yet. A cursor that carries them keeps to that ranking in any
/// process, whatever is written meanwhile, and a search need not write to the store.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Packed", try_from = "Packed")]
pub struct RankedIds {
    ids: Vec<i64>,
    total: usize,
    mode: Mode,
}

impl RankedIds {
    /// The ids still to show, best first.
    pub fn ids(&self) -> &[i64] {
        &self.ids
    }

    /// How many the whole ranking had.
    pub fn total(&self) -> usize {
        self.total
    }

    /// How the ranking was made.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// What is left once `count` more have been shown, if anything is.
    pub fn after(&self, count: usize) -> Option<Self> {
        let ids = self.ids.get(count..).filter(|ids| !ids.is_empty())?;
        Some(Self { ids: ids.to_vec(), ..*self })
    }
}

impl From<Ranking> for RankedIds {
    fn from(ranking: Ranking) -> Self {
        Self { ids: ranking.hits.iter().map(|hit| hit.id).collect(), total: ranking.hits.len(), mode: ranking.mode }
    }
}

/// Mode, total, count, the lowest id, and each id's distance from it in as many bits as the largest needs.
#[derive(Serialize, Deserialize)]
struct Packed(Mode, usize, usize, i64, u32, String);

impl From<RankedIds> for Packed {
    fn from(RankedIds { ids, total, mode }: RankedIds) -> Self {
        let lowest = ids.iter().copied().min().unwrap_or(0);
        let width = ids.iter().map(|id| u64::BITS - id.abs_diff(lowest).leading_zeros()).max().unwrap_or(0);
        let bits = ids.iter().flat_map(|id| (0..width).map(move |bit| (id.abs_diff(lowest) >> bit & 1) as u8));
        let bits: Vec<u8> = bits.collect();
        let bytes: Vec<u8> = bits.chunks(8).map(|bits| bits.iter().rfold(0, |byte, bit| byte << 1 | bit)).collect();
        Self(mode, total, ids.len(), lowest, width, URL_SAFE_NO_PAD.encode(bytes))
    }
}

impl TryFrom<Packed> for RankedIds {
    type Error = &'static str;

    fn try_from(Packed(mode, total, count, lowest, width, bytes): Packed) -> Result<Self, Self::Error> {
        let bytes = URL_SAFE_NO_PAD.decode(bytes).unwrap_or_default();
        if count > MAX_HITS || width > u64::BITS || bytes.len() != (count * width as usize).div_ceil(8) {
            return Err("not a ranking");
        }
        let bit = |at: usize| u64::from(bytes[at / 8] >> (at % 8) & 1);
        let width = width as usize;
        let distance = |number: usize| (0..width).rfold(0, |value, at| value << 1 | bit(number * width + at));
        Ok(Self { ids: (0..count).map(|number| lowest.wrapping_add_unsigned(distance(number))).collect(), total, mode })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ranking_survives_its_packing() {
        for ids in [vec![], vec![7], vec![9, 3, 1_000, 4], vec![i64::MAX, i64::MIN, 0], (1..=200).rev().collect()] {
            let ranked = RankedIds { ids, total: 200, mode: Mode::Hybrid };
            let text = serde_json::to_string(&ranked).unwrap();
            assert!(text.len() < 300, "{text}");
            assert_eq!(serde_json::from_str::<RankedIds>(&text).unwrap(), ranked);
        }
        assert!(serde_json::from_str::<RankedIds>(r#"["hybrid",200,9,1,8,"AA"]"#).is_err());
    }
}
