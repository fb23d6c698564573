import { html, type Html } from '../../../activities/platform/html';
import type { Hour } from '../../operations/last-day';
import { displayTime } from '../../../activities/platform/time';
import { number, plural } from './layout';

const [STEP, BAR, TOP, BASE] = [14, 10, 16, 76];

const hourOf = ({ start }: Hour): string => `${displayTime(start).slice(11, 13)}h`;
const describe = (delivered: number, failed: number): string =>
  `${plural(delivered, 'integrado', 'integrados')}, ${number(failed)} com erro`;

/** A bar for each hour: what was delivered, with what is still in error on top. */
export function chart(hours: readonly Hour[]): Html {
  const width = hours.length * STEP - (STEP - BAR);
  const peak = Math.max(...hours.map(({ delivered, failed }) => delivered + failed));
  // One error among thousands of successes must still show.
  const heightOf = (count: number) => count && Math.max(2, Math.round((count / peak) * (BASE - TOP)));
  const bars = hours.map((hour, i) => {
    const [x, good, bad] = [i * STEP, heightOf(hour.delivered), heightOf(hour.failed)];
    return html`<g>
      <title>${hourOf(hour)}: ${describe(hour.delivered, hour.failed)}</title>
      <rect class="delivered" x="${x}" y="${BASE - good}" width="${BAR}" height="${good}" rx="1"></rect>
      <rect class="failed" x="${x}" y="${BASE - good - bad}" width="${BAR}" height="${bad}" rx="1"></rect>
      ${i % 6 === 0 && html`<text x="${x}" y="${BASE + 13}">${hourOf(hour)}</text>`}
    </g>`;
  });
  const sum = (count: 'delivered' | 'failed') => hours.reduce((total, hour) => total + hour[count], 0);
  const summary = `Últimas 24 horas: ${describe(sum('delivered'), sum('failed'))}`;
  return html`<figure>
    <svg viewBox="0 0 ${width} ${BASE + 18}" role="img" aria-label="${summary}">
      <text x="0" y="10">${peak ? `pico de ${number(peak)} por hora` : 'sem movimento'}</text>
      <line x1="0" y1="${BASE + 0.5}" x2="${width}" y2="${BASE + 0.5}"></line>
      ${bars}
      <text x="${width}" y="${BASE + 13}" text-anchor="end">agora</text>
    </svg>
    <figcaption>
      24 h: <span class="delivered">■</span> ${plural(sum('delivered'), 'integrado', 'integrados')}
      <span class="failed">■</span> ${number(sum('failed'))} com erro
    </figcaption>
  </figure>`;
}
