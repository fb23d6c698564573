/**
 * The panel's one script. It keeps a page that has `data-refresh` up to date by replacing its main part alone, so that
 * what is typed in the search box stays. A page that can no longer be fetched must not go on saying that all is well.
 */
export const SCRIPT = `
const main = document.querySelector('main');
let shown = main.innerHTML;

function show(markup) {
  if (markup === shown) return;
  const open = [...main.querySelectorAll('details[open]')].map((details) => details.id);
  main.innerHTML = shown = markup;
  for (const details of main.querySelectorAll('details')) details.open = open.includes(details.id);
}

async function refresh(seconds) {
  try {
    const reply = await fetch(location.origin + location.pathname + location.search, { signal: AbortSignal.timeout(30000) });
    const page = new DOMParser().parseFromString(await reply.text(), 'text/html');
    const fresh = page.querySelector('main');
    // Text that is being copied stays where it is.
    if (!String(getSelection()) || !main.contains(getSelection().anchorNode) || page.title !== document.title) {
      show(fresh.innerHTML);
    }
    document.title = page.title;
    if (reply.ok) seconds = Number(fresh.dataset.refresh);
  } catch {
    show('<h1>O painel não responde</h1><p class="note bad">A integração pode estar parada. Se continuar assim, avise a TI.</p>');
    document.title = 'O painel não responde';
  }
  if (seconds) setTimeout(refresh, seconds * 1000, seconds);
}

if (Number(main.dataset.refresh)) setTimeout(refresh, main.dataset.refresh * 1000, Number(main.dataset.refresh));
`;
