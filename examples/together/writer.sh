# Stands in for an agent: it repeats the proposal, and the decisions that its prompt says were made before.
sed -n 's/^Proposal: /We propose: /p; s/^- \[memory [0-9]*, decision, [^]]*\] /Decided before: /p'
