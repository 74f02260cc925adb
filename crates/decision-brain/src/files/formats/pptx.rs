//! Reads PowerPoint decks into Markdown: each shown slide's title, text, tables, charts and notes.

use std::collections::BTreeMap;

use regex::regex;
use roxmltree::Node;

use super::office::{self, Links, attribute, child, name, with_xml};
use super::workbook;
use crate::domain::source::SourceType;
use crate::files::bundle::Bundle;
use crate::files::{Cause, MAX_TEXT_BYTES, ParsedSource, marks, table, text};

/// Shapes whose tops differ by less than this stand side by side. In the format's units, it is a quarter of an inch.
const ROW_HEIGHT: i64 = 228_600;
const MAX_SHAPES: usize = 2000;
const MAX_POINTS: usize = 1000;
const MAX_SERIES: usize = 100;

pub(in crate::files) fn read(bytes: &[u8]) -> Result<ParsedSource, Cause> {
    let mut bundle = Bundle::office(bytes)?;
    let main = office::main_part(&mut bundle, "ppt/presentation.xml");
    let links = office::links(&mut bundle, &main)?;
    let slides: Vec<_> = with_xml(&mut bundle, &main, |root| {
        child(root, "sldIdLst")
            .into_iter()
            .flat_map(|list| list.children())
            .filter_map(|slide| links.of(slide))
            .collect()
    })?;
    let mut body = String::new();
    for (slide, number) in slides.iter().zip(1..) {
        body += &read_slide(&mut bundle, slide, number)?;
        if body.len() > MAX_TEXT_BYTES * 2 {
            return Err(Cause::TOO_MUCH_TEXT);
        }
    }
    Ok(office::with_properties(ParsedSource::probably(SourceType::Doc, text::tidy(&body)), &mut bundle))
}

struct Shape {
    role: String,
    words: String,
    /// The part that has its chart or diagram.
    part: Option<String>,
    /// Its left, top, width and height. A placeholder may leave them to the slide's layout.
    frame: Option<[i64; 4]>,
}

fn read_slide(bundle: &mut Bundle, slide: &str, number: u32) -> Result<String, Cause> {
    let links = office::links(bundle, slide)?;
    let shown = |root: Node| (!matches!(attribute(root, "show"), Some("0" | "false"))).then(|| shapes(root, &links));
    let Some(mut shapes) = with_xml(bundle, slide, shown)? else { return Ok(String::new()) };
    for shape in &mut shapes {
        if let Some(part) = shape.part.as_ref().filter(|part| bundle.has(part)) {
            shape.words =
                with_xml(bundle, part, |root| if name(root) == "chartSpace" { chart(root) } else { paragraphs(root) })?;
        }
    }
    shapes.retain(|shape| !shape.words.trim().is_empty() && !matches!(&*shape.role, "sldNum" | "dt" | "ftr"));
    shapes.sort_by_key(|shape| shape.frame.map(|[left, top, ..]| (top / ROW_HEIGHT, left)));
    name_figures(&mut shapes);
    let title =
        shapes.iter().position(|shape| matches!(&*shape.role, "title" | "ctrTitle")).map(|at| shapes.remove(at));
    let mut words: String = shapes.iter().flat_map(|shape| [shape.words.trim(), "\n\n"]).collect();
    if let Some(notes) = links.of_kind("notesSlide").filter(|part| bundle.has(part)) {
        let notes = with_xml(bundle, &notes, |root| self::shapes(root, &Links::default()))?;
        words.extend(notes.iter().filter(|shape| shape.role == "body").map(|shape| shape.words.as_str()));
    }
    // Without a heading of its own, it would be read under that of the slide before.
    let title = match title {
        None if words.trim().is_empty() => return Ok(String::new()),
        None => format!("Slide {number}"),
        Some(title) => text::one_line(&title.words),
    };
    Ok(format!("{}## {title}\n\n{words}\n\n", marks::slide(number)))
}

fn first<'a, 'xml>(node: Node<'a, 'xml>, wanted: &str) -> Option<Node<'a, 'xml>> {
    node.descendants().find(|node| name(*node) == wanted)
}

fn all<'a, 'xml>(node: Node<'a, 'xml>, wanted: &'static str) -> impl Iterator<Item = Node<'a, 'xml>> {
    node.descendants().filter(move |node| name(*node) == wanted)
}

fn is_on(node: Node, key: &str) -> bool {
    matches!(attribute(node, key), Some("1" | "true"))
}

fn shapes(slide: Node, links: &Links) -> Vec<Shape> {
    let is_hidden = |node: Node| {
        let properties = node.first_element_child().and_then(|it| child(it, "cNvPr"));
        name(node) == "Fallback" || properties.is_some_and(|properties| is_on(properties, "hidden"))
    };
    let shape = |node: Node| {
        let role =
            first(node, "ph").and_then(|placeholder| attribute(placeholder, "type")).unwrap_or_default().to_owned();
        let part = first(node, "chart").and_then(|chart| links.of(chart));
        let part = part.or_else(|| links.by_id(attribute(first(node, "relIds")?, "dm")?));
        let words = first(node, "tbl").and_then(grid).unwrap_or_else(|| paragraphs(node));
        Shape { role, words, part, frame: frame(node) }
    };
    let shapes = slide.descendants().filter(|node| matches!(name(*node), "sp" | "graphicFrame"));
    shapes.filter(|node| !node.ancestors().any(is_hidden)).take(MAX_SHAPES).map(shape).collect()
}

/// Where a shape lies on the slide. Each group around it has coordinates of its own.
fn frame(shape: Node) -> Option<[i64; 4]> {
    let pair = |transform: Node, wanted, keys: [&str; 2]| {
        let [x, y] = keys.map(|key| attribute(child(transform, wanted)?, key)?.parse::<f64>().ok());
        x.zip(y)
    };
    let rectangle =
        |transform, corner, size| pair(transform, corner, ["x", "y"]).zip(pair(transform, size, ["cx", "cy"]));
    let ((mut left, mut top), (mut width, mut height)) = rectangle(first(shape, "xfrm")?, "off", "ext")?;
    for group in
        shape.ancestors().filter(|node| name(*node) == "grpSp").filter_map(|it| child(child(it, "grpSpPr")?, "xfrm"))
    {
        let Some((outer, inner)) = rectangle(group, "off", "ext").zip(rectangle(group, "chOff", "chExt")) else {
            continue;
        };
        let (across, down) = (outer.1.0 / inner.1.0.max(1.0), outer.1.1 / inner.1.1.max(1.0));
        (left, top) = (outer.0.0 + (left - inner.0.0) * across, outer.0.1 + (top - inner.0.1) * down);
        (width, height) = (width * across, height * down);
    }
    Some([left, top, width, height].map(|measure| (measure as i32).into()))
}

fn paragraphs(shape: Node) -> String {
    let run = |run: Node| {
        let format = |key| child(run, "rPr").and_then(|format| attribute(format, key));
        let words = if name(run) == "br" { " " } else { child(run, "t")?.text()? };
        let is_raised = format("baseline").is_some_and(|height| height.starts_with(|first| matches!(first, '1'..='9')));
        Some((
            if is_raised { text::raised(words) } else { words.to_owned() },
            format("strike").is_some_and(|it| it != "noStrike"),
        ))
    };
    let paragraph = |paragraph: Node| {
        let words = text::join_runs(&paragraph.children().filter_map(run).collect::<Vec<_>>());
        Some(format!("{}\n\n", words.trim())).filter(|_| !words.trim().is_empty())
    };
    all(shape, "p").filter_map(paragraph).collect()
}

fn grid(table: Node) -> Option<String> {
    let mut grid = table::SpannedGrid::default();
    for row in all(table, "tr") {
        grid.start_row();
        for cell in all(row, "tc").filter(|cell| !is_on(*cell, "hMerge") && !is_on(*cell, "vMerge")) {
            let span = |key| attribute(cell, key).and_then(|span| span.parse().ok()).unwrap_or(1);
            grid.add(&paragraphs(cell), span("gridSpan"), span("rowSpan"));
        }
    }
    grid.into_markdown()
}

/// A chart's titles, and a table of the values that it keeps of its workbook: a row for each series.
fn chart(chart: Node) -> String {
    let points = |list: Option<Node>| -> BTreeMap<usize, String> {
        let code = list.and_then(|list| first(list, "formatCode")?.text()).unwrap_or_default();
        let (style, mut points) = (workbook::Style::of_code(code, false), BTreeMap::<_, String>::new());
        for point in list.into_iter().flat_map(|list| all(list, "pt")).take(MAX_POINTS) {
            let value = child(point, "v").and_then(|value| value.text()).unwrap_or_default();
            let number = value.parse().ok().filter(|_| point.parent().is_some_and(|it| name(it).starts_with("num")));
            let shown = number.map_or_else(|| text::one_line(value), |number| style.show(number, false));
            let index = attribute(point, "idx").and_then(|index| index.parse().ok()).unwrap_or(0);
            points.entry(index).and_modify(|inner| inner.extend([" ", &shown])).or_insert(shown);
        }
        // An axis of months keeps them as their first days.
        if points.len() > 1 && points.values().all(|day| regex!(r"^[0-9]{4}-[0-9]{2}-01$").is_match(day)) {
            points.values_mut().for_each(|day| day.truncate("2026-03".len()));
        }
        points
    };
    let titles: String = all(chart, "title").map(|title| text::one_line(&paragraphs(title)) + "\n\n").collect();
    let mut rows = table::Grid::new();
    let mut header = BTreeMap::new();
    for series in all(chart, "ser").take(MAX_SERIES) {
        let (categories, values) = (points(child(series, "cat")), points(child(series, "val")));
        if categories != header {
            rows.extend([Vec::new(), std::iter::once(String::new()).chain(categories.values().cloned()).collect()]);
            header = categories;
        }
        let label = child(series, "tx").and_then(|label| first(label, "v")?.text()).map(text::one_line);
        let label = label.filter(|label| !regex!(r"^(?:Series ?[0-9]+)?$").is_match(label));
        let label = label.unwrap_or_else(|| titles.lines().next().unwrap_or_default().to_owned());
        let cells = header.keys().map(|index| values.get(index).cloned().unwrap_or_default());
        rows.push(std::iter::once(label).chain(cells).collect());
    }
    titles + &table::to_markdown(rows)
}

/// Writes a figure that stands alone, with its name above or below it, as `name: figure`.
fn name_figures(shapes: &mut Vec<Shape>) {
    let is_figure = |words: &str| {
        regex!(r"^[-+~(]?\p{Sc}?[0-9][0-9.,]* ?(?:[%kKmMBx)\p{Sc}]|bn|months|million)*$").is_match(words.trim())
    };
    let is_name = |words: &str| {
        let words = words.trim();
        words.len() <= 60
            && words.starts_with(char::is_alphabetic)
            && !words.contains(['\n', ':'])
            && !words.ends_with('.')
    };
    // A year on a timeline and the number of a step have words beside them too.
    let is_figure =
        |words: &str| is_figure(words) && !regex!(r"^(?:(?:19|20)[0-9]{2}|0[0-9]|[0-9]\.)$").is_match(words.trim());
    for at in 0..shapes.len() {
        if let [first, second] = shapes[at].words.trim().split("\n\n").collect::<Vec<_>>()[..] {
            let (figure, name) = if is_figure(first) { (first, second) } else { (second, first) };
            if is_figure(figure) && is_name(name) && shapes[at].role.is_empty() {
                shapes[at].words = format!("{name}: {figure}");
            }
        }
        let Some([left, top, width, height]) = shapes[at].frame.filter(|_| is_figure(&shapes[at].words)) else {
            continue;
        };
        let distance = |other: &Shape| {
            let [other_left, other_top, other_width, other_height] = other.frame.filter(|_| other.role.is_empty())?;
            let gap = (other_top - top - height).max(top - other_top - other_height);
            let is_aligned = (left..left + width).contains(&(other_left + other_width / 2));
            (is_aligned && gap < ROW_HEIGHT * 2 && is_name(&other.words)).then_some(gap)
        };
        if let Some((_, other)) = (0..shapes.len()).filter_map(|other| Some((distance(&shapes[other])?, other))).min() {
            let name = std::mem::take(&mut shapes[other].words);
            shapes[at].words = format!("{}: {}", name.trim(), shapes[at].words);
        }
    }
    shapes.retain(|shape| !shape.words.is_empty());
}
