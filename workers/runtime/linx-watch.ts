import type { WorkerContext } from '../../activities';
import { needsCycle } from '../../activities/capture/look';
import { BackgroundTask } from '../../activities/platform/background-task';
import { triggerCapture } from '../setup/schedules';

/** Looks at each service's source every `CAPTURE_INTERVAL`, and triggers its Schedule only when there is work. */
export function watchLinx(context: WorkerContext): BackgroundTask[] {
  const { services, settings, temporal, log, stopping } = context;
  return services.map((service) => {
    async function look(): Promise<void> {
      // A cycle meets the same failure, and shows it to operators.
      const needed = await needsCycle(context, service, stopping).catch(() => true);
      if (needed && !stopping.aborted) await triggerCapture(temporal, service.name);
    }
    const everyMs = settings.of(service.name).CAPTURE_INTERVAL;
    return new BackgroundTask(look, { name: `watch ${service.name}`, log, stopping, gapMs: 0, everyMs });
  });
}
