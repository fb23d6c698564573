export { illiDelivery } from './illi-delivery';
export * from './jobs';
// Cupons have a workflow type of their own, by which operators filter the Web UI.
export { protheusDelivery, protheusDelivery as cupomDelivery } from './protheus/delivery';
