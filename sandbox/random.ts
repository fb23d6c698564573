export interface Random {
  /** A whole number from 0 to `limit` - 1. */
  below: (limit: number) => number;
  pick: <T>(choices: readonly T[]) => T;
  digits: (count: number) => string;
}

/** The same seed always gives the same draws: an FNV-1a hash of it starts a Mulberry32 generator. */
export function seeded(seed: string | number): Random {
  let state = 0x811c9dc5;
  for (const letter of String(seed)) state = Math.imul(state ^ letter.charCodeAt(0), 0x01000193);
  const below = (limit: number) => {
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return Math.floor((((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32) * limit);
  };
  return {
    below,
    pick: <T>(choices: readonly T[]) => choices[below(choices.length)] as T,
    digits: (count) => String(below(10 ** count)).padStart(count, '0'),
  };
}
