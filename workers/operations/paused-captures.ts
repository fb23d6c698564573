import { ScheduleNotFoundError, type Client } from '@temporalio/client';
import { scheduleId } from '../../workflows/contract';

/** Asks Temporal which of these services have their capture Schedule paused. It fails if no answer comes in time. */
export function pausedCaptures(client: Client, services: readonly string[], timeoutMs: number): Promise<string[]> {
  const ifPaused = async (service: string) => {
    try {
      const { state } = await client.schedule.getHandle(scheduleId('capture', service)).describe();
      return state.paused ? [service] : [];
    } catch (error) {
      if (error instanceof ScheduleNotFoundError) return [];
      throw error;
    }
  };
  return client.withDeadline(Date.now() + timeoutMs, async () => (await Promise.all(services.map(ifPaused))).flat());
}
