"""A small U-Net that never convolves at full resolution, where nearly all the cost would be."""

import torch
from torch import nn


def _layer(inputs, outputs, kernel=3, stride=1):
    convolution = nn.Conv3d(inputs, outputs, kernel, stride, padding=(kernel - stride) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm3d(outputs), nn.ReLU(inplace=True))


class UNet(nn.Module):
    """Hounsfield units in, the log odds of airway lumen out."""

    def __init__(self):
        super().__init__()
        self.fine = nn.Sequential(_layer(1, 32, 4, 2), _layer(32, 32))
        self.middle = nn.Sequential(_layer(32, 64, 2, 2), _layer(64, 64))
        self.coarse = nn.Sequential(_layer(64, 64, 2, 2), _layer(64, 64), nn.ConvTranspose3d(64, 64, 2, 2))
        self.middle_up = nn.Sequential(_layer(64, 64), nn.ConvTranspose3d(64, 32, 2, 2))
        self.fine_up = nn.Sequential(_layer(32, 32), _layer(32, 32))
        # Each of these channels is one of the eight voxels that a half-resolution cell covers.
        self.head = nn.Conv3d(32, 8, 1)
        nn.init.constant_(self.head.bias, -3.0)

    def forward(self, hu):
        # The logarithm spreads out the range of air and lung, where a thin wall makes its small difference.
        fine = self.fine(torch.log((hu.clamp(-1024, 200) + 1200) / 400) * 2)
        middle = self.middle(fine)
        cells = self.head(self.fine_up(fine + self.middle_up(middle + self.coarse(middle))))
        side = cells.shape[-1]
        cells = cells.reshape(-1, 2, 2, 2, side, side, side).permute(0, 4, 1, 5, 2, 6, 3)
        return cells.reshape(-1, 1, 2 * side, 2 * side, 2 * side)
