import { findTemporalCli } from '../../sandbox/temporal-cli';

/** Once for the whole run, so that test files do not race to install the Temporal CLI. */
export default async function globalSetup() {
  try {
    process.env.TEMPORAL_CLI = await findTemporalCli();
  } catch (error) {
    // Most tests need no server. Those that do will fail with this same message.
    console.warn(`\n${error.message}`);
  }
}
