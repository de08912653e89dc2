export interface UseCase {
  /** `orders.feature:12`, or `xray:SHOP-31`. */
  place: string;
  title: string;
  /** Its steps, and whatever else its author wrote. */
  lines: string[];
}

/** A requirement as it is written outside the manifest. */
export interface Story {
  /** The requirement's id, unless the user gives one. */
  id: string;
  source: string;
  title: string;
  description?: string;
  useCases: UseCase[];
  /** The target that it was read from, which is no part of what is tested. */
  target?: string;
}
