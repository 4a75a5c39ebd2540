//! Model selection for designed experiments.

use lawsmith_core::doe::sample::Sampler;
use lawsmith_core::doe::{Gram, Heredity, Space, count, posterior, sample, simulate, submodels};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::runtime::{exception, inline, pooled};

type Vector<'py, T> = Bound<'py, PyArray1<T>>;
type Models = Vec<Vec<usize>>;

#[derive(FromPyObject)]
struct PySpace {
    parents: Models,
    mode: Option<String>,
}

impl PySpace {
    fn build(self) -> PyResult<Space> {
        let heredity = match self.mode.as_deref() {
            None => Heredity::None,
            Some("weak") => Heredity::Weak,
            Some("strong") => Heredity::Strong,
            Some(other) => return Err(PyValueError::new_err(format!("unknown heredity {other:?}"))),
        };
        Space::new(self.parents, heredity).map_err(exception)
    }
}

#[derive(FromPyObject)]
struct PyGram<'py> {
    cross: PyReadonlyArray2<'py, f64>,
    response: PyReadonlyArray1<'py, f64>,
    starts: Vec<usize>,
    freedom: usize,
    least_variance: f64,
}

impl PyGram<'_> {
    fn view(&self) -> PyResult<Gram<'_>> {
        Ok(Gram {
            cross: self.cross.as_slice()?,
            response: self.response.as_slice()?,
            starts: &self.starts,
            freedom: self.freedom,
            least_variance: self.least_variance,
        })
    }
}

#[derive(FromPyObject)]
struct PySettings {
    size: usize,
    models: usize,
    duplicates: bool,
    seed: u64,
    threads: usize,
}

#[pyfunction]
fn doe_simulate<'py>(
    py: Python<'py>,
    space: PySpace,
    gram: PyGram<'py>,
    settings: PySettings,
) -> PyResult<(Vector<'py, u16>, Vector<'py, f32>, Vector<'py, f64>)> {
    let (space, gram) = (space.build()?, gram.view()?);
    let PySettings { size, models, duplicates, seed, threads } = settings;
    let settings = simulate::Settings { size, models, duplicates, seed };
    let raster = pooled(py, threads, |stop| simulate::simulate(&space, &gram, settings, stop))?;
    Ok((raster.effects.into_pyarray(py), raster.coefficients.into_pyarray(py), raster.fits.into_pyarray(py)))
}

#[pyfunction]
fn doe_submodels(
    py: Python<'_>,
    space: PySpace,
    raster: PyReadonlyArray2<'_, u16>,
    sizes: Vec<usize>,
    top: usize,
) -> PyResult<Vec<(Vec<usize>, usize)>> {
    let (space, width, raster) = (space.build()?, raster.as_array().ncols(), raster.as_slice()?);
    let found = pooled(py, 1, |stop| submodels::most_frequent(&space, raster, width, &sizes, top, stop))?;
    Ok(found.into_iter().map(|submodel| (submodel.effects, submodel.count)).collect())
}

#[pyfunction]
fn doe_shares(py: Python<'_>, space: PySpace, size: usize, submodels: Models) -> PyResult<Option<Vec<f64>>> {
    let space = space.build()?;
    inline(py, |_| Ok(count::shares(&space, size, &submodels)))
}

#[pyfunction]
fn doe_sample<'py>(
    py: Python<'py>,
    space: PySpace,
    sampler: &str,
    size: usize,
    count: usize,
    seed: u64,
) -> PyResult<Vector<'py, u16>> {
    let sampler = match sampler {
        "onebyone" => Sampler::OneByOne,
        "mcmc" => Sampler::MarkovChain,
        "random" => Sampler::Random,
        other => return Err(PyValueError::new_err(format!("unknown sampler {other:?}"))),
    };
    let space = space.build()?;
    Ok(pooled(py, 1, |stop| sample::sample(&space, sampler, size, count, seed, stop))?.into_pyarray(py))
}

/// Models as the rows of a flattened matrix of flags, and their log weights.
#[pyfunction]
fn doe_posterior<'py>(
    py: Python<'py>,
    space: PySpace,
    gram: PyGram<'py>,
    seeds: Models,
    largest: usize,
    threads: usize,
) -> PyResult<(Vector<'py, bool>, Vector<'py, f64>)> {
    let (space, gram) = (space.build()?, gram.view()?);
    let found = pooled(py, threads, |stop| posterior::search(&space, &gram, &seeds, largest, stop))?;
    let flags: Vec<_> = found.iter().map(|model| space.flags(&model.effects)).collect();
    let weights: Vec<_> = found.iter().map(|model| model.log_weight).collect();
    Ok((flags.concat().into_pyarray(py), weights.into_pyarray(py)))
}

/// Whether the space holds at most `limit` models of `size` effects.
#[pyfunction]
fn doe_is_within(py: Python<'_>, space: PySpace, size: usize, limit: usize) -> PyResult<bool> {
    let space = space.build()?;
    inline(py, |_| Ok(space.walk(size, limit, |_| ())))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(doe_simulate, module)?)?;
    module.add_function(wrap_pyfunction!(doe_submodels, module)?)?;
    module.add_function(wrap_pyfunction!(doe_shares, module)?)?;
    module.add_function(wrap_pyfunction!(doe_sample, module)?)?;
    module.add_function(wrap_pyfunction!(doe_posterior, module)?)?;
    module.add_function(wrap_pyfunction!(doe_is_within, module)?)
}
