//! Who keeps the record: the service, or GitHub through the job's own token.

use super::alone::Alone;
use super::context::Context;
use super::service::Service;
use crate::api::{Rules, SettingsQuery};
use crate::cli::outcome::Failure;
use crate::names::StackName;
use crate::pull_request::{Place, Settings, Target};

pub enum Backend {
    Service(Service),
    Alone(Alone),
}

impl Backend {
    /// `None` if there is a service, and this job cannot prove itself to it.
    pub fn if_reachable(context: &Context) -> Result<Option<Self>, Failure> {
        match &context.server {
            Some(url) => Ok(Service::new(url, &context.repo)?.map(Self::Service)),
            None => Ok(Some(Self::Alone(Alone::new(context)?))),
        }
    }

    pub fn new(context: &Context) -> Result<Self, Failure> {
        Self::if_reachable(context)?.ok_or_else(|| {
            Failure::new(
                "this job has no token for the service",
                "give the job `id-token: write`; outside GitHub Actions, set PLANWARD_TOKEN",
            )
        })
    }

    /// The default branch's settings and policies as they are now.
    pub async fn present_rules(&self) -> Result<Rules, Failure> {
        match self {
            Self::Service(service) => {
                Ok(service.get("settings", &SettingsQuery::default()).await?)
            }
            Self::Alone(Alone { repo, .. }) => {
                Ok(Settings::at(repo, None).await?.rules(repo).await?)
            }
        }
    }

    /// Those that judge `target`. With no service, also the place that they were found by.
    pub async fn rules_for(
        &self,
        target: &Target,
        stack: &StackName,
    ) -> Result<(Rules, Option<Place>), Failure> {
        match self {
            Self::Service(service) => {
                let query = SettingsQuery {
                    stack: Some(stack.clone()),
                    pr: target.pull(),
                    commit: Some(target.commit().clone()),
                };
                Ok((service.get("settings", &query).await?, None))
            }
            Self::Alone(Alone { repo, .. }) => {
                let place = Place::find(repo, target, stack).await?;
                Ok((place.settings.rules(repo).await?, Some(place)))
            }
        }
    }
}
