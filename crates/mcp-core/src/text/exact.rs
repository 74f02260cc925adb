//! Shows a text so that a person sees every character of it, as they must before they approve it.

use std::borrow::Cow;

use regex::regex;

/// `text` with each character that cannot be seen, or that moves others, written out: `a⟨U+202E⟩b`.
pub fn visible(text: &str) -> Cow<'_, str> {
    if hidden(text).next().is_none() {
        text.into()
    } else {
        pieces(text).map(|(piece, _)| piece).collect::<String>().into()
    }
}

/// The pieces of [`visible`], and for each whether it stands for a hidden character.
pub(crate) fn pieces(text: &str) -> impl Iterator<Item = (Cow<'_, str>, bool)> {
    let mut from = 0;
    hidden(text).map(Some).chain([None]).flat_map(move |found| {
        let to = found.map_or(text.len(), |(at, _)| at);
        let plain = (text[from..to].into(), false);
        from = to + found.map_or(0, |(_, character)| character.len_utf8());
        [plain].into_iter().chain(found.map(|(_, it)| (format!("⟨U+{:04X}⟩", u32::from(it)).into(), true)))
    })
}

/// Controls, marks of direction, characters of no width, and blanks that pass for a space. The first alternative
/// passes over an emoji, whose selectors and joiners show in the picture that they make.
fn hidden(text: &str) -> impl Iterator<Item = (usize, char)> {
    let pattern = regex!(
        r"(?x)
        \p{Extended_Pictographic} [\u{fe0f}\p{Emoji_Modifier}]? (?: \u{200d} \p{Extended_Pictographic} \u{fe0f}? )*
        | ( [ \p{Cc} \p{Cf} \p{Z} \p{Default_Ignorable_Code_Point} \u{2800} -- \x20 \t \n ] )"
    );
    pattern.captures_iter(text).filter_map(|found| {
        let found = found.get(1)?;
        Some((found.start(), found.as_str().chars().next()?))
    })
}

#[cfg(test)]
mod tests {
    use super::visible;

    #[test]
    fn only_what_cannot_be_seen_is_written_out() {
        for plain in ["", "- rm -rf /srv/*/data/*\n+\tdone", "שלום é 日本語", "⚠️ 👩🏽‍💻"] {
            assert_eq!(visible(plain), plain);
        }
        for (text, shown) in [
            ("a\u{202e}b\u{2066}", "a⟨U+202E⟩b⟨U+2066⟩"),
            ("rm -rf /\rls\x1b[2K\x08", "rm -rf /⟨U+000D⟩ls⟨U+001B⟩[2K⟨U+0008⟩"),
            ("\u{200b}a\u{a0}b\u{3164}\u{2028}", "⟨U+200B⟩a⟨U+00A0⟩b⟨U+3164⟩⟨U+2028⟩"),
            ("⚠\u{fe0f}\u{fe0f}\u{e0041}", "⚠\u{fe0f}⟨U+FE0F⟩⟨U+E0041⟩"),
        ] {
            assert_eq!((&*visible(text), &*visible(shown)), (shown, shown));
        }
    }
}
