// The dashboard's charts and tables.
export * from '../../../../src/report/chart.js';
export * from '../../../../src/report/widgets.js';
