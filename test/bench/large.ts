export const largeRuns = (say) => ({ say });
