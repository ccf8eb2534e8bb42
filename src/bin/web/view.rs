//! Drawing, for the worker that keeps the maps' points.

use lowland::figure;
use wasm_bindgen::Clamped;
use wasm_bindgen::prelude::*;

use crate::{from_js, to_js};

#[wasm_bindgen]
pub struct Values(figure::Values);

#[wasm_bindgen]
impl Values {
    #[wasm_bindgen(constructor)]
    pub fn new(values: JsValue) -> Result<Self, JsError> {
        from_js(values).map(Self)
    }

    pub fn shade(&self, only: &[u32], theme: JsValue) -> Result<Shading, JsError> {
        Ok(Shading(figure::Shading::new(Some(&self.0), only, from_js(theme)?)))
    }
}

#[wasm_bindgen]
pub struct Shading(figure::Shading);

#[wasm_bindgen]
impl Shading {
    pub fn plain(theme: JsValue) -> Result<Self, JsError> {
        Ok(Self(figure::Shading::new(None, &[], from_js(theme)?)))
    }
}

#[wasm_bindgen]
pub struct Scene(figure::Scene);

#[wasm_bindgen]
impl Scene {
    #[wasm_bindgen(constructor)]
    pub fn new(positions: &[f32], rows: Option<Vec<u32>>) -> Self {
        Self(figure::Scene::new(positions.as_chunks().0.to_vec(), rows))
    }

    pub fn frame(&self) -> Vec<f32> {
        self.0.frame().into()
    }

    pub fn radius(&self, side: f32) -> f32 {
        self.0.radius(side)
    }

    pub fn pick(&self, view: JsValue, x: f32, y: f32, reach: f32) -> Result<JsValue, JsError> {
        Ok(to_js(&self.0.pick(from_js(view)?, [x, y], reach)))
    }

    pub fn captions(&self, values: &Values) -> JsValue {
        to_js(&self.0.captions(&values.0))
    }

    pub fn arrange(&self, shading: Shading) -> Shading {
        Shading(self.0.arrange(&shading.0))
    }

    pub fn draw(&self, view: JsValue, shading: &Shading, most: usize) -> Result<Clamped<Vec<u8>>, JsError> {
        Ok(Clamped(self.0.draw(from_js(view)?, &shading.0, most, None)))
    }

    pub fn draw_over(
        &self,
        backdrop: &Self,
        view: JsValue,
        shading: &Shading,
        most: usize,
    ) -> Result<Clamped<Vec<u8>>, JsError> {
        Ok(Clamped(self.0.draw(from_js(view)?, &shading.0, most, Some(&backdrop.0))))
    }
}

/// The categories' colours, the ramp, and the signed ramp from -1 to 1.
#[wasm_bindgen]
pub fn palette(theme: JsValue) -> Result<JsValue, JsError> {
    let theme: figure::Theme = from_js(theme)?;
    let list =
        |count: usize, colour: &dyn Fn(usize) -> figure::Rgb| (0..count).map(colour).collect::<Vec<_>>();
    let ramp = list(65, &|at| theme.ramp(at as f32 / 64.0));
    Ok(to_js(&[
        list(60, &|at| theme.category(at)),
        ramp,
        list(65, &|at| theme.signed(at as f32 / 32.0 - 1.0)),
    ]))
}
