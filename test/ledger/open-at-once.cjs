/* global process, console, setTimeout */
// Opens each ledger at an agreed instant, as workers that start together do, and prints its identity.
(async () => {
  const { openLedger } = await import('../../dist/activities/ledger/ledger.js');
  const { ledgerIdentity } = await import('../../dist/activities/ledger/migrations.js');
  const [start, ...urls] = process.argv.slice(2);
  for (const [i, url] of urls.entries()) {
    await new Promise((resolve) => setTimeout(resolve, Math.max(0, Number(start) + i * 100 - Date.now())));
    const ledger = await openLedger(url, { migrate: true });
    console.log((await ledgerIdentity(ledger.db)).id);
    await ledger.close();
  }
})();
