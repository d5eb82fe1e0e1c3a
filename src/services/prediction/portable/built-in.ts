import type { LoadPrediction } from "./script-prediction.js";
import { createStepper } from "./stepper.js";

/** For every host but a page, which downloads prediction apart. */
export const loadPrediction: LoadPrediction = (onLoaded) => onLoaded(createStepper);
