"""The retina's measures of agreement."""

import numpy as np


def pixel_scores(found, true, field):
    """In percent, but for Dice. Labels are 1 artery, 2 vein, 3 both and 4 unknown."""
    found, true = found[field], true[field]
    reference = (true == 1) | (true == 2)
    counted = reference & ((found == 1) | (found == 2))
    return {
        "accuracy": 100 * float((found == true)[counted].mean()),
        "coverage": 100 * float(counted.sum() / reference.sum()),
        "dice": 2 * np.count_nonzero((found > 0) & (true > 0)) / ((found > 0).sum() + (true > 0).sum()),
    }


def icc(ratings):
    """ICC(2,1) of Shrout and Fleiss (1979), from a row for each case and a column for each rater."""
    cases, raters = ratings.shape
    by_case, by_rater = ratings.mean(axis=1), ratings.mean(axis=0)
    residues = ratings - by_case[:, None] - by_rater + ratings.mean()
    error = (residues**2).sum() / (cases - 1) / (raters - 1)
    between, bias = raters * by_case.var(ddof=1), cases * by_rater.var(ddof=1)
    return float((between - error) / (between + (raters - 1) * error + raters * (bias - error) / cases))
