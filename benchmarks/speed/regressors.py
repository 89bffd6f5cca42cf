"""The peers of a table model. Each fits a matrix, and then gives three quantiles for each row."""

from typing import Any

import numpy as np

LEVELS = np.array([0.05, 0.5, 0.95])
NORMAL = np.array([-1.6449, 0.0, 1.6449])


class LightGBM:
    """Quantile regression: a model for each level."""

    modules = ["lightgbm"]

    def fit(self, x: np.ndarray, y: np.ndarray) -> None:
        from lightgbm import LGBMRegressor

        self.models = [LGBMRegressor(objective="quantile", alpha=level, verbose=-1).fit(x, y) for level in LEVELS]

    def quantiles(self, x: np.ndarray) -> np.ndarray:
        return np.stack([model.predict(x) for model in self.models], 1)


class Gaussian:
    def moments(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        raise NotImplementedError

    def quantiles(self, x: np.ndarray) -> np.ndarray:
        mean, std = self.moments(x)
        return mean[:, None] + std[:, None] * NORMAL


class CatBoost(Gaussian):
    """With its uncertainty loss. It is overconfident unless it stops on held-out rows, so a tenth are."""

    modules = ["catboost"]

    def fit(self, x: np.ndarray, y: np.ndarray) -> None:
        from catboost import CatBoostRegressor

        held = np.arange(len(y)) % 10 == 0
        self.model = CatBoostRegressor(loss_function="RMSEWithUncertainty", verbose=False, allow_writing_files=False)
        self.model.fit(x[~held], y[~held], eval_set=(x[held], y[held]), early_stopping_rounds=50)

    def moments(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean, variance = self.model.predict(x).T
        return mean, np.sqrt(variance)


class NGBoost(Gaussian):
    modules = ["ngboost"]

    def fit(self, x: np.ndarray, y: np.ndarray) -> None:
        from ngboost import NGBRegressor

        self.model = NGBRegressor(verbose=False, random_state=0).fit(x, y)

    def moments(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        predicted = self.model.pred_dist(x)
        return predicted.loc, predicted.scale


class GPyTorch(Gaussian):
    """A Matérn kernel with a length for each input: exact up to 2,000 rows, and then with 256 inducing points."""

    modules = ["gpytorch", "torch._dynamo"]

    def fit(self, x: np.ndarray, y: np.ndarray) -> None:
        import gpytorch
        import torch

        self.scales = x.mean(0), x.std(0) + 1e-9, y.mean(), y.std()
        inputs, targets = self.standardised(x), torch.tensor((y - y.mean()) / y.std(), dtype=torch.float32)
        likelihood = gpytorch.likelihoods.GaussianLikelihood()
        kernel = gpytorch.kernels.ScaleKernel(gpytorch.kernels.MaternKernel(ard_num_dims=x.shape[1]))
        kernel.base_kernel.lengthscale = x.shape[1] ** 0.5
        if len(y) > 2000:
            kernel = gpytorch.kernels.InducingPointKernel(kernel, inputs[:256].clone(), likelihood)

        class Process(gpytorch.models.ExactGP):
            def forward(self, x: Any) -> Any:
                return gpytorch.distributions.MultivariateNormal(torch.zeros(len(x)), self.kernel(x))

        model = Process(inputs, targets, likelihood)
        model.kernel = kernel
        evidence = gpytorch.mlls.ExactMarginalLogLikelihood(likelihood, model)
        optimiser = torch.optim.Adam(model.parameters(), 0.1)
        for _ in range(50):
            optimiser.zero_grad()
            (-evidence(model(inputs), targets)).backward()
            optimiser.step()
        self.model = model.eval()

    def standardised(self, x: np.ndarray) -> Any:
        import torch

        return torch.tensor((x - self.scales[0]) / self.scales[1], dtype=torch.float32)

    def moments(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        import torch

        with torch.no_grad():
            given = self.model.likelihood(self.model(self.standardised(x)))
            return self.scales[2] + self.scales[3] * given.mean.numpy(), self.scales[3] * given.stddev.numpy()
