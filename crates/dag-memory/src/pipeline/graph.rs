//! Order and ancestry in the graph of `needs`.

/// For each node, those that need it.
pub(crate) fn dependents(needs: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut needed_by = vec![Vec::new(); needs.len()];
    for (node, needs) in needs.iter().enumerate() {
        needs.iter().for_each(|&need| needed_by[need].push(node));
    }
    needed_by
}

/// Every node after all that it needs, or else one cycle, in which each node needs the next.
pub(crate) fn order(needs: &[Vec<usize>], needed_by: &[Vec<usize>]) -> Result<Vec<usize>, Vec<usize>> {
    let mut unmet: Vec<usize> = needs.iter().map(Vec::len).collect();
    let mut order: Vec<usize> = (0..needs.len()).filter(|&node| unmet[node] == 0).collect();
    let mut done = 0;
    while let Some(&node) = order.get(done) {
        done += 1;
        for &next in &needed_by[node] {
            unmet[next] -= 1;
            if unmet[next] == 0 {
                order.push(next);
            }
        }
    }
    let Some(stuck) = unmet.iter().position(|&count| count > 0) else { return Ok(order) };

    // Each node that is left needs another that is left, so following those needs must end in a cycle.
    let mut path = Vec::new();
    let mut place_in_path = vec![None; needs.len()];
    let mut node = stuck;
    loop {
        if let Some(start) = place_in_path[node] {
            return Err(path.split_off(start));
        }
        place_in_path[node] = Some(path.len());
        path.push(node);
        node = needs[node].iter().copied().find(|&need| unmet[need] > 0).unwrap_or(node);
    }
}

/// For each node, the set of all nodes upstream of it.
pub(crate) struct Ancestry(Vec<Vec<u64>>);

impl Ancestry {
    pub(crate) fn new(needs: &[Vec<usize>], order: &[usize]) -> Self {
        let mut sets = vec![Vec::new(); needs.len()];
        for &node in order {
            let mut set = vec![0u64; needs.len().div_ceil(64)];
            for &need in &needs[node] {
                set[need / 64] |= 1 << (need % 64);
                set.iter_mut().zip(&sets[need]).for_each(|(word, inherited)| *word |= inherited);
            }
            sets[node] = set;
        }
        Self(sets)
    }

    pub(crate) fn is_upstream(&self, candidate: usize, of: usize) -> bool {
        self.0[of][candidate / 64] & (1 << (candidate % 64)) != 0
    }
}
