/** Addresses in Temporal's Web UI. */
import type { Settings } from '../../activities/platform/settings';
import { runsOf } from '../../activities/protheus/lost-runs';
import type { ProtheusService } from '../../activities/protheus/service';

const workflowsUrl = ({ TEMPORAL_UI_URL }: Settings, namespace: string): string =>
  `${TEMPORAL_UI_URL.replace(/\/+$/, '')}/namespaces/${encodeURIComponent(namespace)}/workflows`;

export const runUrl = (settings: Settings, namespace: string, workflowId: string): string =>
  `${workflowsUrl(settings, namespace)}/${encodeURIComponent(workflowId)}`;

/** The list of a service's deliveries alone, without the jobs. */
export const runsUrl = (settings: Settings, namespace: string, service: ProtheusService): string =>
  `${workflowsUrl(settings, namespace)}?query=${encodeURIComponent(runsOf(service))}`;
