//! Lays a graph out in rows, from top to bottom, or turned on its side if that is too wide for a screen. It knows
//! nothing of runs or of SVG.
//!
//! Two things keep a large graph readable: a need that other needs imply gets no line, and stages that have the same
//! needs and the same dependents share one frame, and so one line each way.

use std::collections::{BTreeMap, BTreeSet};

use crate::pipeline::graph::{self, Ancestry};

const MOST_NODES: usize = 300;
const MOST_BLOCKS: usize = 5000;
const SCREEN_WIDTH: f64 = 1300.0;
const PADDING: f64 = 7.0;
const MARGIN: f64 = 16.0;
const SMALLEST_FRAME: usize = 3;
const SWEEPS: usize = 6;

#[derive(Debug, Default)]
pub(super) struct Layout {
    pub(super) width: f64,
    pub(super) height: f64,
    /// Each node's top left corner.
    pub(super) nodes: Vec<Point>,
    /// Each frame's top left corner, and its size.
    pub(super) frames: Vec<(Point, Point)>,
    pub(super) lines: Vec<Line>,
    /// Whether lines run from left to right.
    pub(super) is_sideways: bool,
}

pub(super) type Point = (f64, f64);

#[derive(Debug)]
pub(super) struct Line {
    pub(super) from: Vec<usize>,
    pub(super) to: Vec<usize>,
    pub(super) points: Vec<Point>,
}

/// The sizes to lay rows out with. A graph that is to be turned has its nodes standing on end.
#[derive(Clone, Copy)]
struct Grid {
    node_width: f64,
    node_height: f64,
    gap: f64,
    row_gap: f64,
    /// How many of a frame's members stand side by side.
    columns: fn(usize) -> usize,
}

/// A node, a frame of nodes or, with no members, a place where a line passes through a row.
#[derive(Default)]
struct Block {
    members: Vec<usize>,
    row: usize,
    width: f64,
    height: f64,
    centre: f64,
    above: Vec<usize>,
    below: Vec<usize>,
}

/// `None` if the graph is too large to draw.
pub(super) fn lay_out(needs: &[Vec<usize>], node_width: f64, node_height: f64) -> Option<Layout> {
    if needs.len() > MOST_NODES {
        return None;
    }
    let (needs, row_of) = essential(needs)?;
    let upright = Grid { node_width, node_height, gap: 14.0, row_gap: 34.0, columns: few_columns };
    let upright = in_rows(&needs, &row_of, upright)?;
    if upright.width <= SCREEN_WIDTH {
        return Some(upright);
    }
    let on_end =
        Grid { node_width: node_height, node_height: node_width, gap: 10.0, row_gap: 64.0, columns: many_columns };
    let sideways = in_rows(&needs, &row_of, on_end)?.turned();
    Some(if sideways.width < upright.width { sideways } else { upright })
}

impl Layout {
    fn turned(mut self) -> Self {
        let frames = self.frames.iter_mut().flat_map(|(corner, size)| [corner, size]);
        let points = self.lines.iter_mut().flat_map(|line| &mut line.points);
        self.nodes.iter_mut().chain(frames).chain(points).for_each(|(x, y)| std::mem::swap(x, y));
        Self { width: self.height, height: self.width, is_sideways: true, ..self }
    }
}

fn in_rows(needs: &[Vec<usize>], row_of: &[usize], grid: Grid) -> Option<Layout> {
    let mut blocks = blocks(needs, row_of, grid);
    let routes = connect(&mut blocks, needs)?;
    let mut rows = vec![Vec::new(); row_of.iter().max().map_or(0, |last| last + 1)];
    blocks.iter().enumerate().for_each(|(id, block)| rows[block.row].push(id));
    rows.iter().for_each(|row| place(&mut blocks, row, vec![0.0; row.len()], grid.gap));
    for sweep in 0..=SWEEPS {
        let is_downward = sweep % 2 == 0;
        for number in 0..rows.len() {
            let number = if is_downward { number } else { rows.len() - 1 - number };
            align(&mut blocks, &mut rows[number], is_downward, grid.gap);
        }
    }
    Some(measure(&blocks, &rows, &routes, grid))
}

/// The needs that no others imply, and each node's row.
fn essential(needs: &[Vec<usize>]) -> Option<(Vec<Vec<usize>>, Vec<usize>)> {
    let order = graph::order(needs, &graph::dependents(needs)).ok()?;
    let ancestry = Ancestry::new(needs, &order);
    let is_implied = |need: usize, all: &[usize]| all.iter().any(|&other| ancestry.is_upstream(need, other));
    let kept = needs.iter().map(|all| all.iter().copied().filter(|&need| !is_implied(need, all)).collect());
    let mut rows = vec![0; needs.len()];
    order.iter().for_each(|&node| rows[node] = needs[node].iter().map(|&need| rows[need] + 1).max().unwrap_or(0));
    Some((kept.collect(), rows))
}

fn blocks(needs: &[Vec<usize>], row_of: &[usize], grid: Grid) -> Vec<Block> {
    let Grid { node_width, node_height, columns, .. } = grid;
    let dependents = graph::dependents(needs);
    let mut alike: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    (0..needs.len()).for_each(|node| alike.entry((&needs[node], &dependents[node])).or_default().push(node));
    let apart = |nodes: Vec<usize>| nodes.into_iter().map(|node| vec![node]).collect();
    let groups =
        alike.into_values().flat_map(|nodes| if nodes.len() < SMALLEST_FRAME { apart(nodes) } else { vec![nodes] });
    let block = |members: Vec<usize>| {
        let (count, padding) = (members.len(), if members.len() > 1 { PADDING } else { 0.0 });
        let width = columns(count) as f64 * (node_width + padding) + padding;
        let height = count.div_ceil(columns(count)) as f64 * (node_height + padding) + padding;
        Block { row: row_of[members[0]], members, width, height, ..Block::default() }
    };
    BTreeSet::from_iter(groups).into_iter().map(block).collect()
}

fn few_columns(members: usize) -> usize {
    match members {
        0..=3 => 1,
        4..=8 => 2,
        9..=24 => 3,
        _ => 4,
    }
}

fn many_columns(members: usize) -> usize {
    members.div_ceil(members.div_ceil(16).max(1)).max(1)
}

/// Joins the blocks row by row, and gives each line as the blocks that it goes through.
fn connect(blocks: &mut Vec<Block>, needs: &[Vec<usize>]) -> Option<Vec<Vec<usize>>> {
    let mut block_of = vec![0; needs.len()];
    for (id, block) in blocks.iter().enumerate() {
        block.members.iter().for_each(|&node| block_of[node] = id);
    }
    let ends = needs.iter().enumerate().flat_map(|(node, needs)| needs.iter().map(move |&need| (need, node)));
    let ends: BTreeSet<(usize, usize)> = ends.map(|(from, to)| (block_of[from], block_of[to])).collect();
    // Lines to the same block share their way down.
    let mut passages = BTreeMap::new();
    let mut routes = Vec::new();
    for (from, to) in ends {
        let mut route = vec![from];
        for row in blocks[from].row + 1..blocks[to].row {
            route.push(*passages.entry((to, row)).or_insert_with(|| {
                blocks.push(Block { row, ..Block::default() });
                blocks.len() - 1
            }));
        }
        route.push(to);
        for pair in route.windows(2) {
            blocks[pair[0]].below.push(pair[1]);
            blocks[pair[1]].above.push(pair[0]);
        }
        routes.push(route);
    }
    (blocks.len() <= MOST_BLOCKS).then_some(routes)
}

/// Orders and places a row so that each block is near those that it is joined to in the row before.
fn align(blocks: &mut [Block], row: &mut [usize], is_downward: bool, gap: f64) {
    let preferred_centre = |id: usize| {
        let joined = if is_downward { &blocks[id].above } else { &blocks[id].below };
        let sum: f64 = joined.iter().map(|&other| blocks[other].centre).sum();
        if joined.is_empty() { blocks[id].centre } else { (sum / joined.len() as f64).round() }
    };
    row.sort_by(|&left, &right| preferred_centre(left).total_cmp(&preferred_centre(right)));
    let preferred_centres = row.iter().map(|&id| preferred_centre(id)).collect();
    place(blocks, row, preferred_centres, gap);
}

/// Puts blocks as near their preferred centres as it can without overlap. Neighbours that would overlap move as one.
fn place(blocks: &mut [Block], row: &[usize], preferred_centres: Vec<f64>, gap: f64) {
    let (mut end, mut packed) = (0.0, Vec::new());
    let mut clusters: Vec<(f64, usize)> = Vec::new();
    for (&id, preferred_centre) in row.iter().zip(preferred_centres) {
        let centre = end + blocks[id].width / 2.0;
        end += blocks[id].width + gap;
        packed.push(centre);
        let (mut shift, mut size) = (preferred_centre - centre, 1);
        while let Some((before, count)) = clusters.pop_if(|(before, _)| *before > shift) {
            shift = (before * count as f64 + shift * size as f64) / (count + size) as f64;
            size += count;
        }
        clusters.push((shift, size));
    }
    let shifts = clusters.into_iter().flat_map(|(shift, size)| std::iter::repeat_n(shift, size));
    row.iter().zip(packed).zip(shifts).for_each(|((&id, centre), shift)| blocks[id].centre = (centre + shift).round());
}

fn measure(blocks: &[Block], rows: &[Vec<usize>], routes: &[Vec<usize>], grid: Grid) -> Layout {
    let Grid { node_width, node_height, row_gap, columns, .. } = grid;
    let left = blocks.iter().map(|block| block.centre - block.width / 2.0).fold(f64::MAX, f64::min) - MARGIN;
    let right = blocks.iter().map(|block| block.centre + block.width / 2.0).fold(f64::MIN, f64::max) + MARGIN;
    let (mut spans, mut top) = (Vec::new(), MARGIN);
    for row in rows {
        let bottom = top + row.iter().map(|&id| blocks[id].height).fold(0.0, f64::max);
        spans.push((top, bottom));
        top = bottom + row_gap;
    }
    let nodes = vec![(0.0, 0.0); blocks.iter().map(|block| block.members.len()).sum()];
    let mut layout = Layout { width: right - left, height: top - row_gap + MARGIN, nodes, ..Layout::default() };
    for block in blocks {
        let (x, y) = (block.centre - block.width / 2.0 - left, spans[block.row].0);
        let (columns, padding) = (columns(block.members.len()), if block.members.len() > 1 { PADDING } else { 0.0 });
        layout.frames.extend((padding > 0.0).then_some(((x, y), (block.width, block.height))));
        for (place, &node) in block.members.iter().enumerate() {
            let (column, line) = ((place % columns) as f64, (place / columns) as f64);
            layout.nodes[node] =
                (x + padding + column * (node_width + padding), y + padding + line * (node_height + padding));
        }
    }
    for route in routes {
        // A line turns only in the gaps between rows, where there is nothing to cross.
        let through = |block: &Block| {
            let (x, (top, bottom)) = (block.centre - left, spans[block.row]);
            [(x, top + block.height), (x, bottom)]
        };
        let (first, last) = (&blocks[route[0]], &blocks[route[route.len() - 1]]);
        let mut points: Vec<Point> = route[..route.len() - 1].iter().flat_map(|&id| through(&blocks[id])).collect();
        points.push((last.centre - left, spans[last.row].0));
        points.dedup();
        layout.lines.push(Line { from: first.members.clone(), to: last.members.clone(), points });
    }
    layout
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const HEIGHT: f64 = 44.0;
    const WIDTH: f64 = 120.0;

    #[test]
    fn siblings_share_a_frame_and_an_implied_need_gets_no_line() {
        let layout = lay_out(&[vec![], vec![0], vec![0], vec![0], vec![0, 1, 2, 3]], WIDTH, HEIGHT).unwrap();
        let ends: Vec<_> = layout.lines.iter().map(|line| (&line.from[..], &line.to[..])).collect();
        assert_eq!(ends, [(&[0][..], &[1, 2, 3][..]), (&[1, 2, 3], &[4])]);
        assert_eq!(layout.frames.len(), 1);
    }

    #[test]
    fn many_lanes_side_by_side_are_turned_to_fit_a_screen() {
        let needs: Vec<Vec<usize>> = (0..60).map(|node| if node % 3 == 0 { vec![] } else { vec![node - 1] }).collect();
        let layout = lay_out(&needs, WIDTH, HEIGHT).unwrap();
        assert!(layout.is_sideways && layout.width <= SCREEN_WIDTH);
        assert_eq!(layout.nodes[..3], [(16.0, 16.0), (200.0, 16.0), (384.0, 16.0)]);
        assert_eq!(layout.lines[0].points, [(136.0, 38.0), (200.0, 38.0)]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, rng_seed: proptest::test_runner::RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn nothing_overlaps_and_every_need_comes_first(picks in prop::collection::vec(prop::collection::vec(0..60usize, 0..3), 1..60)) {
            let earlier = |(node, picks): (usize, &Vec<usize>)| BTreeSet::from_iter(picks.iter().filter_map(|pick| pick.checked_rem(node)));
            let needs: Vec<Vec<usize>> = picks.iter().enumerate().map(earlier).map(Vec::from_iter).collect();
            let layout = lay_out(&needs, WIDTH, HEIGHT).unwrap();
            for (node, &(x, y)) in layout.nodes.iter().enumerate() {
                prop_assert!(x >= 0.0 && x + WIDTH <= layout.width && y + HEIGHT <= layout.height);
                let comes_first = |(left, top): Point| if layout.is_sideways { left + WIDTH < x } else { top + HEIGHT < y };
                prop_assert!(needs[node].iter().all(|&need| comes_first(layout.nodes[need])));
                prop_assert!(layout.nodes[..node].iter().all(|other| (other.0 - x).abs() >= WIDTH || (other.1 - y).abs() >= HEIGHT));
                let is_inside = |point: &Point| (x + 1.0..x + WIDTH).contains(&point.0) && (y + 1.0..y + HEIGHT).contains(&point.1);
                prop_assert!(!layout.lines.iter().flat_map(|line| &line.points).any(is_inside));
            }
        }
    }
}
