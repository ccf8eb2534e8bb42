//! Keeps the state with the lowest validation loss.

pub struct EarlyStopping<T> {
    patience: usize,
    waited: usize,
    best: Option<(f32, T)>,
}

impl<T> EarlyStopping<T> {
    pub fn new(patience: usize) -> Self {
        Self { patience, waited: 0, best: None }
    }

    /// Returns whether to go on: false after `patience` states in a row that were no better.
    pub fn offer(&mut self, loss: f32, state: T) -> bool {
        if self.best.as_ref().is_none_or(|(best, _)| loss < *best) {
            (self.best, self.waited) = (Some((loss, state)), 0);
        } else {
            self.waited += 1;
        }
        self.waited < self.patience
    }

    pub fn into_best(self) -> Option<T> {
        self.best.map(|(_, state)| state)
    }
}
