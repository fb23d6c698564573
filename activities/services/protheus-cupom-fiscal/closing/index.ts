export { findGaps, isJump } from './gaps';
export { countSales, salesOf, sumSales, type LinxSale, type SummedSerieDay } from './linx-sales';
export { findSilentDays, HABIT_DAYS } from './silence';
