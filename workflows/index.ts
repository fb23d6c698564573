export { cupomDelivery } from './cupom-delivery';
export { illiDelivery } from './illi-delivery';
export * from './jobs';
