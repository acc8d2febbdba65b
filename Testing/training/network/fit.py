"""The training loop."""

import numpy as np
import torch
from torch.nn import functional

BATCH = 12
# Making a patch costs about half as much as learning from it, so each is used twice, mirrored.
FRESH_PER_BATCH = 6
KEPT_PATCHES = 1500


def fit(network, draw_patch, steps, learning_rate, rng, checkpoint):
    network.to(memory_format=torch.channels_last_3d).train()
    kernels = [weights for weights in network.parameters() if weights.ndim == 5 and len(weights) >= 32]
    rest = [weights for weights in network.parameters() if all(weights is not kernel for kernel in kernels)]
    # Muon takes matrices: these are views of the kernels.
    matrices = [_as_matrix(kernel.data) for kernel in kernels]
    optimisers = [
        torch.optim.Muon(matrices, learning_rate, weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, learning_rate, weight_decay=0),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            each, lambda step: min((step + 1) / 50, 1, 1.6 * (1 - step / steps))
        )
        for each in optimisers
    ]
    kept, losses = [], []
    for step in range(steps):
        fresh = [np.stack(draw_patch(rng), dtype=np.float32) for _ in range(FRESH_PER_BATCH)]
        kept = (kept + fresh)[-KEPT_PATCHES:]
        again = [_mirrored(kept[n], rng) for n in rng.integers(len(kept), size=BATCH - len(fresh))]
        hu, target, known = torch.from_numpy(np.stack(fresh + again)).split(1, dim=1)
        with torch.autocast("cpu", torch.bfloat16):
            log_odds = network(hu)
        loss = _loss(log_odds.float(), target, known)
        network.zero_grad()
        loss.backward()
        for matrix, kernel in zip(matrices, kernels, strict=True):
            matrix.grad = _as_matrix(kernel.grad)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        losses.append(loss.item())
        if (step + 1) % 250 == 0 or step + 1 == steps:
            print(f"step {step + 1} of {steps}: loss {np.mean(losses[-250:]):.4f}", flush=True)
            torch.save(network.state_dict(), checkpoint)


def _as_matrix(kernel):
    return kernel.permute(0, 2, 3, 4, 1).view(len(kernel), -1)


def _mirrored(patch, rng):
    patch = np.flip(patch, [axis for axis in (1, 2, 3) if rng.random() < 0.5])
    return patch.swapaxes(2, 3) if rng.random() < 0.5 else patch


def _loss(log_odds, target, known):
    """Cross-entropy in which a thin airway counts for more than its few voxels."""
    target = ((target - 0.5) * 2 + 0.5).clamp(0, 1)
    nearby = functional.interpolate(
        functional.avg_pool3d(functional.avg_pool3d(target, 2), 3, 1, 1), scale_factor=2
    )
    weight = known * (1 + 3 * target * torch.exp(-10 * nearby)) / (1 + 4 * nearby)
    return 10 * functional.binary_cross_entropy_with_logits(log_odds, target, weight)
