// In a shared atlas, each action and seed has its own length. Rate is the first one's.
const float takeSeconds[@take_count@] = {@take_seconds@};
return Rate * takeSeconds[0] / takeSeconds[int((Member + 0.5) / @views@)];
