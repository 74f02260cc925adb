//! A pipeline's or a run's graph, as SVG.

use std::collections::HashMap;

use askama::Template;

use super::layout::{self, Layout, Line, NODE_HEIGHT};

/// Text is not measured on the server, so a node is sized by a generous average.
const CHAR_WIDTH: f64 = 7.6;
const ICON_AND_PADDING: f64 = 44.0;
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
}

impl Drawing {
    /// `None` if there are too many stages to draw.
    pub(super) fn of(nodes: Vec<Node>) -> Option<Self> {
        let positions: HashMap<&String, usize> =
            nodes.iter().enumerate().map(|(position, node)| (&node.name, position)).collect();
        let needs_of = |node: &Node| node.needs.iter().filter_map(|need| positions.get(need).copied()).collect();
        let needs: Vec<Vec<usize>> = nodes.iter().map(needs_of).collect();
        let shortest = if nodes.len() > 12 { SHORTEST_LABEL } else { SHORTEST_LABEL + 6 };
        let label_chars =
            nodes.iter().map(|node| node.name.chars().map(cells).sum::<usize>()).max()?.clamp(shortest, LONGEST_LABEL);
        let node_width = ((label_chars as f64 * CHAR_WIDTH + ICON_AND_PADDING) / 2.0).round() * 2.0;
        Some(Self { layout: layout::lay_out(&needs, node_width)?, nodes, label_chars, node_width })
    }

    pub(super) fn is_narrow(&self) -> bool {
        self.layout.width <= NARROW
    }

    /// A drawing shrinks to fit, but only so far that it can still be read; past that it scrolls.
    fn least_width(&self) -> f64 {
        (self.layout.width * 0.8).round()
    }

    fn fitted(&self, text: &str, is_small: bool) -> String {
        let room = if is_small { self.label_chars * 7 / 5 } else { self.label_chars };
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

/// Chinese, Japanese and Korean letters are twice as wide as others.
fn cells(character: char) -> usize {
    if character >= '\u{2e80}' { 2 } else { 1 }
}
