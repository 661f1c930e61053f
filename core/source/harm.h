#pragma once

/* When missing samples are a warning: once they can move a share by more than its margin. */

#include "core/profile/findings.h"

/* The 95% margin, in samples, of a share of one half, which has the widest. */
u64 margin_in_samples(u64 samples);
/* For a loss that was counted. */
enum severity harm_of_loss(u64 lost, u64 due);
/* For one that is the gap between two measures, which may differ by one part in `precision`. */
bool shortfall_matters(u64 came, u64 due, u32 precision);
