// Secrets are made up, and assembled from pieces so that scanners do not take the tests for a leak.
export const random = (length) => "Xk9mQ2vLp7RtW4yBn8ZcH3jF6dS1gA5e".repeat(9).slice(0, length);
export const hex = (length) => "9f86d081884c7d65".repeat(12).slice(0, length);
export const upper = (length) => random(length).toUpperCase();
export const lower = (length) => random(length).toLowerCase();
export const uuid = `${hex(8)}-${hex(4)}-${hex(4)}-${hex(4)}-${hex(12)}`;
