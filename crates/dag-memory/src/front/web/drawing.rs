//! A pipeline's or a run's graph, as SVG.

use std::collections::HashMap;

use askama::Template;

use super::layout::{self, Layout, Line};

/// Text is not measured on the server, so a node is sized by a generous average.
const CHAR_WIDTH: f64 = 7.6;
const ICON_AND_PADDING: f64 = 44.0;
const ONE_LINE_NODE_HEIGHT: usize = 44;
const LINE_HEIGHT: usize = 15;
const SHORTEST_LABEL: usize = 12;
const LONGEST_LABEL: usize = 24;
/// A graph up to this width leaves room for a stage's panel beside it.
const NARROW: f64 = 760.0;

pub(super) struct Node {
    pub(super) name: String,
    pub(super) needs: Vec<String>,
    /// A stage's status, which picks its icon and colour.
    pub(super) status: &'static str,
    pub(super) detail: String,
    pub(super) link: Option<String>,
    pub(super) is_selected: bool,
}

#[derive(Template)]
#[template(path = "graph.html")]
pub(super) struct Drawing {
    nodes: Vec<Node>,
    layout: Layout,
    label_chars: usize,
    node_width: f64,
    node_height: usize,
}

impl Drawing {
    /// `None` if there are too many stages to draw.
    pub(super) fn of(nodes: Vec<Node>) -> Option<Self> {
        let positions: HashMap<&String, usize> =
            nodes.iter().enumerate().map(|(position, node)| (&node.name, position)).collect();
        let needs_of = |node: &Node| node.needs.iter().filter_map(|need| positions.get(need).copied()).collect();
        let needs: Vec<Vec<usize>> = nodes.iter().map(needs_of).collect();
        let shortest = if nodes.len() > 12 { SHORTEST_LABEL } else { SHORTEST_LABEL + 6 };
        let label_chars = nodes.iter().map(|node| width(&node.name)).max()?.clamp(shortest, LONGEST_LABEL);
        let node_width = ((label_chars as f64 * CHAR_WIDTH + ICON_AND_PADDING) / 2.0).round() * 2.0;
        let lines = nodes.iter().map(|node| wrapped(&node.name, label_chars).len()).max()?;
        let node_height = ONE_LINE_NODE_HEIGHT + (lines - 1) * LINE_HEIGHT;
        let layout = layout::lay_out(&needs, node_width, node_height as f64)?;
        Some(Self { layout, nodes, label_chars, node_width, node_height })
    }

    pub(super) fn is_narrow(&self) -> bool {
        self.layout.width <= NARROW
    }

    /// A drawing shrinks to fit, but only so far that it can still be read; past that it scrolls.
    fn least_width(&self) -> f64 {
        (self.layout.width * 0.8).round()
    }

    /// The lines of a node's name, and last its detail, each with its baseline. Together they are centred in the node.
    fn lines_of(&self, node: &Node) -> Vec<(String, usize)> {
        let mut lines = wrapped(&node.name, self.label_chars);
        let first = (self.node_height - lines.len() * LINE_HEIGHT) / 2 + 5;
        lines.push(self.fitted(&node.detail));
        lines.into_iter().zip((first..).step_by(LINE_HEIGHT)).collect()
    }

    fn fitted(&self, text: &str) -> String {
        let room = self.label_chars * 7 / 5;
        let mut used = 0;
        let fits = |character: &char| {
            used += cells(*character);
            used < room
        };
        if text.chars().map(cells).sum::<usize>() <= room {
            text.to_owned()
        } else {
            text.chars().take_while(fits).chain(['…']).collect()
        }
    }

    fn path(&self, line: &Line) -> String {
        let (x, y) = line.points[0];
        let curves = line.points.windows(2).map(|pair| {
            let ((from_x, from_y), (to_x, to_y)) = (pair[0], pair[1]);
            let (middle_x, middle_y) = (f64::midpoint(from_x, to_x), f64::midpoint(from_y, to_y));
            match self.layout.is_sideways {
                true => format!("C{middle_x} {from_y} {middle_x} {to_y} {to_x} {to_y}"),
                false => format!("C{from_x} {middle_y} {to_x} {middle_y} {to_x} {to_y}"),
            }
        });
        format!("M{x} {y}{}", curves.collect::<String>())
    }

    fn touches_selection(&self, line: &Line) -> bool {
        line.from.iter().chain(&line.to).any(|&node| self.nodes[node].is_selected)
    }
}

impl askama::filters::HtmlSafe for Drawing {}

/// A name is never cut, since long ones often differ in a single word. It breaks after a `_` or `-` where it can.
fn wrapped(name: &str, room: usize) -> Vec<String> {
    let mut lines = vec![String::new()];
    for word in name.split_inclusive(['_', '-']) {
        let pieces: Vec<&str> = if width(word) > room { word.split_inclusive(|_| true).collect() } else { vec![word] };
        for piece in pieces {
            match lines.last_mut().filter(|line| width(&format!("{line}{piece}")) <= room) {
                Some(line) => line.push_str(piece),
                None => lines.push(piece.to_owned()),
            }
        }
    }
    lines
}

/// In units of [`CHAR_WIDTH`], for a wide, bold typeface.
fn width(name: &str) -> usize {
    let eighths = |letter: char| match letter {
        'i' | 'j' | 'l' => 5,
        'f' | 'r' | 't' | '_' | '-' => 7,
        'm' | 'w' | 'M' | 'W' => 15,
        _ if letter.is_uppercase() => 11,
        'a' | 'c' | 'e' | 's' => 9,
        _ => 10 * cells(letter),
    };
    name.chars().map(eighths).sum::<usize>().div_ceil(8)
}

/// Chinese, Japanese and Korean letters are twice as wide as others.
fn cells(character: char) -> usize {
    if character >= '\u{2e80}' { 2 } else { 1 }
}
