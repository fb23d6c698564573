import type { Client } from '@temporalio/client';
import { loadClientConnectConfig } from '@temporalio/envconfig';
import { withoutBlanks } from './configuration';
import { blaming } from './context';

/** Address, namespace, TLS and API key, from Temporal's own settings and profile file. */
export function temporalConfig() {
  const { connectionOptions, namespace = 'default' } = loadClientConnectConfig({
    overrideEnvVars: withoutBlanks(process.env),
  });
  return {
    connectionOptions: { ...connectionOptions, address: connectionOptions.address ?? 'localhost:7233' },
    namespace,
  };
}

/** For a command. A worker uses its native connection. */
export async function withTemporal<T>(work: (client: Client) => Promise<T>): Promise<T> {
  // Loaded here, as `queue show` needs only the namespace.
  const { Client, Connection } = await import('@temporalio/client');
  const { connectionOptions, namespace } = temporalConfig();
  const connection = await blaming(
    'TEMPORAL_ADDRESS',
    Connection.connect({ ...connectionOptions, connectTimeout: '3s' }),
  );
  try {
    return await work(new Client({ connection, namespace }));
  } finally {
    await connection.close();
  }
}
