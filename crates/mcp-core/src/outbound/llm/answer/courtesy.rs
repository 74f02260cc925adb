//! Tells a closing courtesy, such as "Let me know if you need more.", from words that might take an answer back.
//!
//! No list could hold the ways to take something back, so this lists what is harmless. Nothing in it denies, contrasts,
//! doubts or takes a side, and one word from outside it is enough to have the model asked again.

/// Whole sentences.
const FAREWELLS: &str = "thanks|thank you|thanks for asking|thank you for asking|thanks for reading|good luck|cheers|\
    regards|best regards|kind regards|done|that is all|that's all|that is my vote|that's my vote|this is my vote|\
    that is my answer|that's my answer|that is my final answer|that's my final answer|this is my final answer";

/// How an offer of further help begins.
const OFFERS: &str = "let me know if|let me know whether|let me know should|tell me if|ask if|feel free to|\
    don't hesitate to|do not hesitate to|happy to|glad to|i'm happy to|i am happy to|i'd be happy to|\
    happy to answer|if you want|if you have|if you'd like|if you would like|would you like|do you want|\
    is there anything|anything else|hope this|hope that|hope it";

/// The words that it may go on with.
const OFFERED: &str = "a about above additional an analysis and any anything ask assist assistance be can clarify \
    clarification deeper detail details dive do elaborate else expand explain explanation follow for from further go \
    happy have help helpful helps if in information into is just know let like look me more my of on or other \
    out please point points question questions reach reasoning review something that the there there's these this \
    through to up useful walk want with would you you'd your";

/// Whether `text` is only courtesies and layout, or nothing at all.
pub(super) fn is_all(text: &str) -> bool {
    let text = text.to_lowercase().replace('’', "'").replace(['`', '*', '-', '—', ','], " ");
    text.split_inclusive(['.', '!', '?', '\n']).all(|sentence| {
        let words = Vec::from_iter(sentence.trim_end_matches(['.', '!', '?']).split_whitespace());
        // A question mark by itself casts doubt on the answer.
        if words.is_empty() { !sentence.ends_with('?') } else { is_courtesy(&words.join(" ")) }
    })
}

fn is_courtesy(sentence: &str) -> bool {
    let sentence = ["please ", "just "].into_iter().find_map(|word| sentence.strip_prefix(word)).unwrap_or(sentence);
    let sentence = if sentence.starts_with("i hope ") { &sentence["i ".len()..] } else { sentence };
    // It is the reader who may need something. "I need more details" would take a vote back.
    let sentence = sentence.replace("you need", "you want").replace(" i can ", " can ");
    let is_offered = |word: &str| OFFERED.split(' ').any(|known| known == word);
    let is_offer = |opening: &str| {
        let rest = sentence.strip_prefix(opening).filter(|rest| rest.is_empty() || rest.starts_with(' '));
        rest.is_some_and(|rest| rest.split_whitespace().all(is_offered))
    };
    FAREWELLS.split('|').any(|farewell| farewell == sentence.as_str()) || OFFERS.split('|').any(is_offer)
}
